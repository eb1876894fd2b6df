package dev.serai.broker.internal.delivery.dispatch;

import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.spi.LogEntry;

/** Something that a {@link Dispatcher} gives messages to: the consumers in this JVM, or one client's pull request. */
public interface DispatchTarget {

    /** Whether it may want another message. */
    boolean hasRoom();

    /** Whether it takes this message, which is the partition's next. */
    boolean accepts(SubscriptionPartition from, LogEntry entry, long now);

    /** Takes a message that it has accepted. */
    void take(OutstandingMessage message, LogEntry entry, long now);
}
