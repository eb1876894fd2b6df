package dev.serai.remote;

import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Secrets;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides between a retry and a dead letter for one subscription's failures. Its {@link Inbox}'s lock guards it. */
final class FailedDeliveries {

    private static final Logger LOG = LoggerFactory.getLogger(FailedDeliveries.class);

    private final String subscription;
    private final Inbox.Services services;
    private final Leases leases;
    private final Consumer<Runnable> underLock;
    private final boolean google;
    private final Pending moves = new Pending();
    private boolean warnedOfUnknownPolicy;

    FailedDeliveries(String subscription, Inbox.Services services, Leases leases, Consumer<Runnable> underLock) {
        this.subscription = subscription;
        this.services = services;
        this.leases = leases;
        this.underLock = underLock;
        google = services.connection().address.isGoogle();
    }

    void nack(Lease lease, String reason) {
        if (!leases.isLastAttempt(lease)) {
            warnIfPolicyIsUnknown(lease);
            tryAgain(lease, reason);
        } else if (google) {
            // Google's own count may be lower, and it drops a letter that no subscription would receive.
            move(lease, reason, DeadLetters.Cause.LAST_ATTEMPT, outcome -> {
                if (outcome == DeadLetters.Outcome.POSTPONED) {
                    leases.withhold(lease, now());
                } else {
                    leaveToServer(lease, reason);
                }
            });
        } else {
            leaveToServer(lease, reason);
        }
    }

    void deadLetter(Lease lease, String reason) {
        move(lease, reason, DeadLetters.Cause.REQUEST, outcome -> nack(lease, reason));
    }

    /** Completes once the dead letters that are under way now are stored, or their messages are to come again. */
    CompletableFuture<?> moved() {
        return moves.finished();
    }

    /**
     * Once Google has sent a message for its last attempt, it forwards it however the lease ends, even by a crash. So
     * if the letter would be lost, that attempt is made under the lease of the one before.
     */
    private void tryAgain(Lease lease, String reason) {
        if (!google || !leases.isNearServersLimit(lease)) {
            leases.fail(lease, now());
            return;
        }
        whenAnswered(
                services.deadLetters().wouldBeLost(subscription, lease.message, lease.attempt + 1, reason), lost -> {
                    if (lost) {
                        leases.withhold(lease, now());
                    } else {
                        leases.fail(lease, now());
                    }
                });
    }

    /** The lease is kept, and its key waits, until the dead letter is stored. */
    private void move(Lease lease, String reason, DeadLetters.Cause cause, Consumer<DeadLetters.Outcome> otherwise) {
        whenAnswered(
                services.deadLetters().publish(subscription, lease.message, lease.attempt, reason, cause), outcome -> {
                    if (outcome == DeadLetters.Outcome.STORED) {
                        leases.ack(lease, false, now());
                    } else {
                        otherwise.accept(outcome);
                    }
                });
    }

    private <T> void whenAnswered(CompletableFuture<T> answer, Consumer<T> action) {
        moves.add(answer.thenAcceptAsync(
                result -> underLock.accept(() -> action.accept(result)), services.connection().callbacks));
    }

    private void leaveToServer(Lease lease, String reason) {
        LOG.warn(
                "Message {} of {} has failed its last attempt, and its dead letter will not say why: {}",
                lease.message.getMessageId(),
                Names.id(subscription),
                Secrets.mask(reason));
        leases.nack(lease, now());
    }

    private void warnIfPolicyIsUnknown(Lease lease) {
        if (google && leases.hasUnknownPolicy(lease) && !warnedOfUnknownPolicy) {
            warnedOfUnknownPolicy = true;
            LOG.warn(
                    "The dead-letter policy of {} was not read at the start, so its dead letters are left to Google. A"
                            + " failure then slows an ordered subscription, and a backoff of over two minutes may never"
                            + " end in a dead letter. Grant pubsub.subscriptions.get on it, and pubsub.topics.publish"
                            + " on its dead-letter topic.",
                    Names.id(subscription));
        }
    }

    private long now() {
        return services.clock().elapsedMillis();
    }
}
