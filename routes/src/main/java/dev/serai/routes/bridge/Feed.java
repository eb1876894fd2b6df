package dev.serai.routes.bridge;

import static dev.serai.broker.BrokerException.await;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.Capability;
import java.time.Duration;
import java.util.List;

/** The messages that a bridge out has on lease. It keeps them through an outage, so that an outage uses no attempt. */
interface Feed {

    int MAX_MESSAGES = 5_000;
    long MAX_BYTES = 8L << 20;

    /** The longest that a stop goes unnoticed. A message ends the wait at once. */
    Duration IDLE_WAIT = Duration.ofMillis(200);

    /**
     * Takes runs of each ordering key where it can, since one message of a key for each round trip to the target is
     * slow. But a pulled lease that runs out costs an attempt, which matters where those are counted; and it is all
     * that holds a message of an exactly-once subscription after a crash.
     */
    static Feed open(Destination destination, Subscription subscription) {
        Broker broker = destination.broker();
        boolean runs = broker.capabilities().contains(Capability.SERVING)
                && subscription.getEnableMessageOrdering()
                && !subscription.hasDeadLetterPolicy()
                && !subscription.getEnableExactlyOnceDelivery();
        String name = subscription.getName();
        return runs
                ? new PulledFeed(destination, name)
                : new SubscriberFeed(await(broker.subscribe(name, SubscriberFeed.OPTIONS)));
    }

    /** All that is on lease, in order. */
    List<Parcel> held();

    /** If no message is on lease, leases more, and waits up to {@link #IDLE_WAIT} for them. */
    void leaseIfEmpty() throws InterruptedException;

    /** Acks these, and lets go of them. */
    void ack(List<Parcel> parcels);

    /** Hands back all that it holds. */
    void close();
}
