package dev.serai.camel.ack;

import dev.serai.broker.Delivery;
import dev.serai.broker.internal.text.Secrets;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How one consumer's deliveries end.
 *
 * @param owner who is named in a nack's reason, such as {@code Route billing}
 * @param automatic whether success is acked, or left for the route to ack
 * @param deadLetterOn the exceptions that are not worth a retry
 * @param causedByStop whether a failure, given what it threw if anything, is a stop's doing and not the message's
 */
public record AckPolicy(
        String owner,
        boolean automatic,
        List<Class<? extends Throwable>> deadLetterOn,
        Predicate<@Nullable Throwable> causedByStop) {

    private static final Logger LOG = LoggerFactory.getLogger(AckPolicy.class);

    /** Ends a delivery that failed before it had an exchange to route. */
    public void fail(Delivery delivery, Throwable exception) {
        settle(delivery, Failure.of(exception), true);
    }

    /** Ends a delivery. A failure that it shares with the rest of a batch may be another's fault, so is retried. */
    void settle(Delivery delivery, @Nullable Failure failure, boolean ownFailure) {
        if (failure == null) {
            if (automatic && !delivery.ack()) {
                LOG.warn(
                        "{} finished message {} after its lease had ended, so it will be delivered again."
                                + " If the route needs this long, raise maxAckExtensionPeriod.",
                        owner,
                        delivery.message().getMessageId());
            }
            return;
        }
        if (failure.rejected() || causedByStop.test(failure.exception())) {
            delivery.release();
            return;
        }
        String reason = owner + " failed: " + failure.description();
        if (LOG.isDebugEnabled()) {
            String id = delivery.message().getMessageId();
            LOG.debug("Message {}, attempt {}: {}", id, delivery.attempt(), Secrets.mask(reason));
        }
        if (ownFailure && failure.isAnyOf(deadLetterOn)) {
            delivery.deadLetter(reason);
        } else {
            delivery.nack(reason);
        }
    }
}
