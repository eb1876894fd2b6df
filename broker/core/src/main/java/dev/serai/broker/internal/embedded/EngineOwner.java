package dev.serai.broker.internal.embedded;

import dev.serai.broker.internal.deduplication.DeduplicationKey;
import dev.serai.broker.internal.delivery.prefetch.LocalDelivery;
import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.delivery.prefetch.Prefetch;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Takes what a subscription's consumers do to whichever engine is running, unless the subscription is deleted. */
record EngineOwner(long subscriptionId, EventLoop loop) implements Prefetch.Owner {

    @Override
    public void subscribersChanged() {
        tell(subscription -> subscription.local().subscribersChanged());
    }

    @Override
    public void wanted() {
        tell(LiveSubscription::touch);
    }

    @Override
    public void settled(LocalDelivery delivery, Outcome outcome) {
        tell(subscription -> subscription.local().settle(delivery, outcome));
    }

    @Override
    public CompletableFuture<Boolean> claim(LocalDelivery delivery, String key, Duration retention) {
        DeduplicationKey claimed = DeduplicationKey.of(key, retention);
        return loop.change(engine -> {
            LiveSubscription subscription = engine.catalog().subscriptionById(subscriptionId);
            return subscription != null && subscription.local().claim(delivery, claimed);
        });
    }

    private void tell(Consumer<LiveSubscription> action) {
        loop.submit(engine -> {
            LiveSubscription subscription = engine.catalog().subscriptionById(subscriptionId);
            if (subscription != null) {
                action.accept(subscription);
            }
        });
    }
}
