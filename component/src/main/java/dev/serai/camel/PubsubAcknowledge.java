package dev.serai.camel;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.Delivery;
import java.time.Duration;
import org.apache.camel.Exchange;

/**
 * Settles one message under {@code ackMode=NONE}, from any thread, during or after its exchange. It is found in the
 * header {@link PubsubConstants#ACKNOWLEDGE}. The first call wins; a later one, or one made after the lease has ended,
 * changes nothing and returns false.
 */
public final class PubsubAcknowledge {

    private final Delivery delivery;

    PubsubAcknowledge(Delivery delivery) {
        this.delivery = delivery;
    }

    /** The message is done. */
    @CanIgnoreReturnValue
    public boolean ack() {
        return delivery.ack();
    }

    /** The same as {@link #ack()}, in the form that camel-google-pubsub has. */
    public void ack(Exchange exchange) {
        ack();
    }

    /** The attempt failed. The message is retried, or dead-lettered with this reason after its last attempt. */
    @CanIgnoreReturnValue
    public boolean nack(String reason) {
        return delivery.nack(reason);
    }

    /**
     * Like {@link #nack(String)}, but the next attempt comes after this delay in place of the subscription's backoff.
     *
     * @throws dev.serai.broker.BrokerException if the delay is negative or over 24 hours, or if the broker has no retry delays
     */
    @CanIgnoreReturnValue
    public boolean nack(String reason, Duration delay) {
        return delivery.nack(reason, delay);
    }

    /** The same as {@link #nack(String)}, in the form that camel-google-pubsub has. */
    public void nack(Exchange exchange) {
        nack("Route " + exchange.getFromRouteId() + " nacked the message");
    }

    /** The message was not tried. It is delivered again, with no attempt used. */
    @CanIgnoreReturnValue
    public boolean release() {
        return delivery.release();
    }

    /** Retrying is pointless. The message goes to the dead-letter topic now; without one, this is a nack. */
    @CanIgnoreReturnValue
    public boolean deadLetter(String reason) {
        return delivery.deadLetter(reason);
    }

    /** Makes the lease last for at least this long from now, even past {@code maxAckExtensionPeriod}. */
    public void extend(Duration duration) {
        delivery.extend(duration);
    }
}
