package dev.serai.broker.spi;

import dev.serai.broker.internal.delivery.command.DeliveryId;

/**
 * How a backend stores the progress of one partition. It is told of changes on the delivery thread. The backlog and the
 * attempts are not passed here: the backend drains them from the partition when it writes.
 */
public interface ProgressStore {

    /** The size of a message that was removed without being read. */
    int UNKNOWN_SIZE = -1;

    /** The most messages that clients in other processes may hold. It bounds what a client that never acks can cost. */
    int maxClientLeases();

    /** There is something new to store. */
    void changed();

    /** An attempt has failed, and the message stays in the backlog. */
    void failed(long offset, String reason);

    /** A message has left the backlog, because a consumer acked it or for another reason. */
    default void removed(long offset, int size, boolean acked) {}

    /** A client has got a lease, or the deadline of its lease has changed. */
    default void clientLeaseChanged(DeliveryId delivery, long deadlineMillis) {}

    /** A client's lease has ended. */
    default void clientLeaseEnded(long offset) {}
}
