package dev.serai.broker.internal.outage;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.SubscriberOptions;
import org.jspecify.annotations.Nullable;

/** Gives each subscriber of one subscription its {@link ConsumerPause}. It is not thread-safe. */
public final class ConsumerPauses {

    private final BrokerClock clock;

    /** A subscriber that lasts for one poll could not wait out an outage, so all of those share this. */
    private @Nullable ConsumerPause ofPolls;

    public ConsumerPauses(BrokerClock clock) {
        this.clock = clock;
    }

    /** The pause for a new subscriber. */
    public ConsumerPause of(String subscription, SubscriberOptions options) {
        if (options.depth() == 0) {
            return new ConsumerPause(subscription, clock);
        }
        if (ofPolls == null) {
            ofPolls = new ConsumerPause(subscription, clock);
        }
        return ofPolls;
    }
}
