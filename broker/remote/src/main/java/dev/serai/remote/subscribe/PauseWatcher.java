package dev.serai.remote.subscribe;

import dev.serai.broker.internal.admin.AdminMethod;
import dev.serai.remote.admin.AdminClient;
import dev.serai.remote.connection.BrokerAddress;
import dev.serai.remote.connection.RemoteFailures;
import dev.serai.remote.connection.ServerConnection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds out when a Serai has paused a subscription, and then hands back what this process has prefetched. The lock of its
 * {@link RemoteSubscription} guards it.
 *
 * <p>It asks while this process holds messages. A stream could not bring the news: Pub/Sub's responses have no place for
 * it, and a suspended consumer holds messages without a stream.
 */
final class PauseWatcher {

    private static final long INTERVAL_MILLIS = 1_000;

    /** For a server that refuses the question, as an emulator does. An older Serai may be upgraded meanwhile. */
    private static final long INTERVAL_AFTER_REFUSAL_MILLIS = 60_000;

    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final String subscription;
    private final BrokerAddress address;
    private final AdminClient admin;
    private final LeasedMessages messages;
    private final Executor callbacks;
    private final Consumer<Runnable> underLock;
    private CompletableFuture<?> answered = CompletableFuture.completedFuture(true);
    private long questions;
    private long askAt = Long.MIN_VALUE;
    private boolean paused;

    PauseWatcher(
            String subscription,
            ServerConnection connection,
            LeasedMessages messages,
            Executor callbacks,
            Consumer<Runnable> underLock) {
        this.subscription = subscription;
        this.messages = messages;
        this.callbacks = callbacks;
        this.underLock = underLock;
        address = connection.address();
        admin = new AdminClient(connection);
    }

    /** The server's last answer. Nothing may start while it is true. */
    boolean isPaused() {
        return paused;
    }

    void tick(long now) {
        if (now >= askAt && messages.count() > 0 && answered.isDone() && !address.isGoogle()) {
            ask(now);
        }
    }

    /** Messages that come during a pause were on their way when it began, or show that it has ended. */
    void messagesArrived(long now) {
        if (paused && answered.isDone()) {
            ask(now);
        }
    }

    /** Asks now. The answers to earlier questions no longer count. */
    void ask(long now) {
        long question = ++questions;
        askAt = now + INTERVAL_MILLIS;
        answered = admin.send(AdminMethod.IS_PAUSED, new AdminMethod.OneSubscription(subscription), TIMEOUT)
                .handleAsync(
                        (answer, failure) -> {
                            underLock.accept(() -> {
                                if (question == questions) {
                                    follow(answer, failure, now);
                                }
                            });
                            return true;
                        },
                        callbacks);
    }

    /** Completes once the last question has been answered, or has failed. */
    CompletableFuture<?> whenAnswered() {
        return answered;
    }

    private void follow(AdminMethod.Paused answer, @Nullable Throwable failure, long askedAt) {
        if (failure == null) {
            paused = answer.paused();
            if (paused) {
                messages.releaseNotStarted();
            }
        } else if (!RemoteFailures.isTransient(RemoteFailures.of(address, failure))) {
            paused = false;
            askAt = askedAt + INTERVAL_AFTER_REFUSAL_MILLIS;
        }
    }
}
