package dev.serai.remote.subscribe;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.internal.concurrent.PendingFutures;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.rules.DeliveryPolicy;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Secrets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.slf4j.Logger;

/**
 * Decides whether a failed delivery is retried or dead-lettered, for one subscription. The lock of its
 * {@link RemoteSubscription} guards it.
 */
final class FailureHandler {

    private final Logger log = SummarizingLogger.of(FailureHandler.class);

    private final String subscription;
    private final DeadLetterPublisher deadLetters;
    private final BrokerClock clock;
    private final LeasedMessages messages;
    private final Executor callbacks;
    private final Consumer<Runnable> underLock;
    private final boolean google;
    private final PendingFutures pending = new PendingFutures();
    private boolean warnedOfUnknownPolicy;

    FailureHandler(
            String subscription,
            LeasedMessages messages,
            DeadLetterPublisher deadLetters,
            BrokerClock clock,
            boolean google,
            Executor callbacks,
            Consumer<Runnable> underLock) {
        this.subscription = subscription;
        this.deadLetters = deadLetters;
        this.clock = clock;
        this.messages = messages;
        this.callbacks = callbacks;
        this.underLock = underLock;
        this.google = google;
    }

    void nack(LeasedMessage leased, String reason, long delayMillis) {
        if (delayMillis == DeliveryPolicy.NO_DELAY || messages.isLastAttempt(leased)) {
            nack(leased, reason);
        } else {
            messages.nackWithDelay(leased, delayMillis);
        }
    }

    void nack(LeasedMessage leased, String reason) {
        if (!messages.isLastAttempt(leased)) {
            warnIfPolicyIsUnknown(leased);
            tryAgain(leased, reason);
        } else if (google) {
            // Google's own count may be lower, and it drops a dead letter that no subscription would receive.
            publishDeadLetter(leased, reason, DeadLetterPublisher.Cause.LAST_ATTEMPT, outcome -> {
                if (outcome == DeadLetterPublisher.Outcome.POSTPONED) {
                    messages.retryAndKeepLocally(leased, now());
                } else {
                    leaveToServer(leased, reason);
                }
            });
        } else {
            leaveToServer(leased, reason);
        }
    }

    void deadLetter(LeasedMessage leased, String reason) {
        publishDeadLetter(leased, reason, DeadLetterPublisher.Cause.REQUEST, outcome -> nack(leased, reason));
    }

    /** Completes once each dead letter now in progress is stored, or its message has been set to come again. */
    CompletableFuture<?> whenAllDone() {
        return pending.whenAllDone();
    }

    /**
     * Once Google has sent a message for its last attempt, it dead-letters it if the lease ends without an ack, even
     * after a crash. So if that dead letter would be lost, the message is not nacked, and its last attempt runs in this
     * process under the present lease.
     */
    private void tryAgain(LeasedMessage leased, String reason) {
        if (!google || !messages.isNearServersLimit(leased)) {
            messages.fail(leased, now());
            return;
        }
        whenAnswered(deadLetters.wouldBeLost(subscription, leased.message, leased.attempt + 1, reason), lost -> {
            if (lost) {
                messages.retryAndKeepLocally(leased, now());
            } else {
                messages.fail(leased, now());
            }
        });
    }

    /** The message keeps its lease, and its ordering key waits, until the dead letter is stored. */
    private void publishDeadLetter(
            LeasedMessage leased,
            String reason,
            DeadLetterPublisher.Cause cause,
            Consumer<DeadLetterPublisher.Outcome> otherwise) {
        whenAnswered(deadLetters.publish(subscription, leased.message, leased.attempt, reason, cause), outcome -> {
            if (outcome == DeadLetterPublisher.Outcome.STORED) {
                messages.ack(leased, false, now());
            } else {
                otherwise.accept(outcome);
            }
        });
    }

    private <T> void whenAnswered(CompletableFuture<T> answer, Consumer<T> action) {
        pending.add(answer.thenAcceptAsync(result -> underLock.accept(() -> action.accept(result)), callbacks));
    }

    private void leaveToServer(LeasedMessage leased, String reason) {
        log.warn(
                "Message {} of {} has failed its last attempt, and its dead letter will not say why: {}",
                leased.message.getMessageId(),
                Names.id(subscription),
                Secrets.mask(reason));
        messages.nack(leased, now());
    }

    private void warnIfPolicyIsUnknown(LeasedMessage leased) {
        if (google && messages.hasUnknownPolicy(leased) && !warnedOfUnknownPolicy) {
            warnedOfUnknownPolicy = true;
            log.warn(
                    "The dead-letter policy of {} was not read at the start, so its dead letters are left to Google. A"
                            + " failure then slows an ordered subscription, and a backoff of over two minutes may never"
                            + " end in a dead letter. Grant pubsub.subscriptions.get on it, and pubsub.topics.publish"
                            + " on its dead-letter topic.",
                    Names.id(subscription));
        }
    }

    private long now() {
        return clock.elapsedMillis();
    }
}
