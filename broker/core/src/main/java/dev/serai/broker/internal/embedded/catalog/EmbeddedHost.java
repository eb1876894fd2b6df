package dev.serai.broker.internal.embedded.catalog;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.deduplication.ProcessedKeyStore;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Connects one subscription's delivery runtime to the engine. The host and the runtime outlive an engine, so that
 * subscribers stay attached while the store is reopened.
 */
final class EmbeddedHost implements SubscriptionHost {

    private final SubscriptionRuntimes.Submitter submitter;
    private volatile LiveSubscription subscription;
    private Round round;

    EmbeddedHost(SubscriptionRuntimes.Submitter submitter, LiveSubscription subscription, Round round) {
        this.submitter = submitter;
        this.subscription = subscription;
        this.round = round;
    }

    /** A new engine has loaded the subscription. */
    void moveTo(LiveSubscription loaded, Round itsRound) {
        subscription = loaded;
        round = itsRound;
    }

    @Override
    public Subscription settings() {
        return subscription.settings();
    }

    @Override
    public boolean isPaused() {
        return subscription.pausedSince() != null;
    }

    @Override
    public long now() {
        return round.now();
    }

    @Override
    public void submit(Runnable command) {
        submit(command, why -> {});
    }

    @Override
    public void submit(Runnable command, Consumer<BrokerException> onFailure) {
        submitter.submit(
                subscription.name(),
                () -> {
                    command.run();
                    requestDispatch();
                },
                onFailure);
    }

    @Override
    public void requestDispatch() {
        subscription.markChanged();
    }

    @Override
    public void afterRound(Runnable action) {
        round.afterWrite(action);
    }

    @Override
    public void beforeStart(PartitionId partition, boolean suspect, Runnable start) {
        if (suspect) {
            round.sync();
        }
        round.afterWrite(start);
    }

    @Override
    public ProcessedKeyStore processedKeys() {
        return subscription.processedKeys();
    }

    @Override
    public CompletableFuture<?> whenCaughtUp() {
        // The engine takes calls in order, so every earlier publish comes before the next dispatch.
        return subscription.whenCaughtUp();
    }
}
