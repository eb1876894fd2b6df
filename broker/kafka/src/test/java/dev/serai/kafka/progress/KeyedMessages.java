package dev.serai.kafka.progress;

import dev.serai.broker.internal.message.StoredMessage;
import dev.serai.broker.spi.LogEntry;
import dev.serai.broker.spi.MessageSource;

/** An endless log of empty messages, whose ordering keys alternate. */
record KeyedMessages(int keys) implements MessageSource {

    @Override
    public LogEntry read(long offset) {
        return new LogEntry.InMemory(offset, 1 + offset % keys, new StoredMessage(1, offset, 0, new byte[0]));
    }

    @Override
    public LogEntry readWaiting(long offset) {
        return read(offset);
    }
}
