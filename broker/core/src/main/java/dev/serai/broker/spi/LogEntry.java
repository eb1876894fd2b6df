package dev.serai.broker.spi;

import dev.serai.broker.internal.message.KeyFingerprint;
import dev.serai.broker.internal.message.StoredMessage;

/** A message at its offset in a partition. It is copied or decoded only if it is really delivered. */
public interface LogEntry {

    /** An entry whose message is already in memory. */
    record InMemory(long offset, long keyFingerprint, StoredMessage message) implements LogEntry {
        @Override
        public int size() {
            return message.size();
        }
    }

    long offset();

    /** The size of the encoded message. */
    int size();

    /** See {@link KeyFingerprint}. It is zero if the message has no ordering key. */
    long keyFingerprint();

    /** The message, in a form that one delivery may keep. */
    StoredMessage message();
}
