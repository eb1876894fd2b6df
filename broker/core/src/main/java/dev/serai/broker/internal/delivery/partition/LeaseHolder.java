package dev.serai.broker.internal.delivery.partition;

import java.util.OptionalLong;

/** The consumer that has an {@link OutstandingMessage}, if it is attached to this process. For the delivery thread. */
public interface LeaseHolder {

    /** The holder has the message no longer, whether or not that was its own doing. */
    void leaseEnded(OutstandingMessage message, boolean acked);

    /** A client has extended the lease by its ack id. */
    default void leaseExtended(OutstandingMessage message) {}

    /** The deadline has come. Returns the next one, which ends the lease unless it lies ahead. */
    default long renew(long now, long ackDeadlineMillis) {
        return now;
    }

    /** When the consumer began to work on a message that it got at this time; empty if it is not working on it. */
    default OptionalLong workingSince(long leasedAtMillis) {
        return OptionalLong.of(leasedAtMillis);
    }
}
