package dev.serai.camel.ack;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.camel.message.HeaderNames;
import java.time.Instant;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * How one consumer acks, nacks, releases or dead-letters a delivery, given the outcome of its exchange.
 *
 * @param owner who is named in a nack's reason, such as {@code Route billing}
 * @param automatic whether success is acked, or left for the route to ack
 * @param broker the one that the deliveries come from
 * @param causedByStop whether a stop, and not the message, caused a failure; it is given the exception, if there is one
 */
public record AckPolicy(
        String owner,
        boolean automatic,
        ExceptionRules exceptions,
        Supplier<Broker> broker,
        Predicate<@Nullable Throwable> causedByStop) {

    private static final Logger LOG = SummarizingLogger.of(AckPolicy.class);

    /** Settles a delivery that failed before it had an exchange to route. */
    public void fail(Delivery delivery, Throwable exception) {
        settle(delivery, ExchangeFailure.of(exception), true);
    }

    /**
     * Settles a delivery.
     *
     * @param ownFailure false if its whole batch failed; another message may be the cause, so it is not dead-lettered for the exception
     */
    void settle(Delivery delivery, @Nullable ExchangeFailure failure, boolean ownFailure) {
        if (failure == null) {
            if (automatic && !delivery.ack()) {
                LOG.warn(
                        "{} finished message {} after its lease had ended, so it may be delivered again."
                                + " If the route needs this long, raise maxAckExtensionPeriod.",
                        owner,
                        delivery.message().getMessageId());
            }
            return;
        }
        boolean outage = exceptions.pauses(failure);
        if ((failure.rejected() && !outage) || causedByStop.test(failure.exception())) {
            delivery.release();
            return;
        }
        String reason = owner + " failed: " + failure.description();
        if (LOG.isDebugEnabled()) {
            String id = delivery.message().getMessageId();
            LOG.debug("Message {}, attempt {}: {}", id, delivery.attempt(), Secrets.mask(reason));
        }
        if (outage) {
            delivery.releaseAndPause(reason);
        } else if (ownFailure && exceptions.deadLetters(failure)) {
            delivery.deadLetter(reason);
        } else {
            nack(delivery, reason, failure.retryAfter());
        }
    }

    private void nack(Delivery delivery, String reason, @Nullable RetryAfter retryAfter) {
        if (retryAfter == null) {
            delivery.nack(reason);
            return;
        }
        try {
            delivery.nack(
                    reason,
                    retryAfter.from(Instant.ofEpochMilli(broker.get().clock().wallMillis())));
        } catch (BrokerException refused) {
            LOG.warn(
                    "{} set the header {}, but the subscription's backoff applies. {}",
                    owner,
                    HeaderNames.RETRY_AFTER,
                    refused.getMessage());
            delivery.nack(reason);
        }
    }
}
