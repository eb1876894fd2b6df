package dev.serai.broker.internal.embedded;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.StateStore.Change;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.catalog.LiveTopic;
import dev.serai.broker.internal.embedded.loop.Engine;
import dev.serai.broker.internal.embedded.loop.StateRecords;
import dev.serai.broker.internal.rules.ServingRules;
import java.util.ArrayList;
import java.util.List;

/**
 * Publishes, acks and changes to the state that the engine applies as one command, and so stores in one write. One
 * thread gathers them, and then passes them to {@link EngineClient#commit}.
 */
final class AtomicWrite {
    private final List<CheckedPublish> publishes = new ArrayList<>(1);
    private final List<Delivery> acks = new ArrayList<>(1);

    /** The subscription of each ack. */
    private final List<String> subscriptions = new ArrayList<>(1);

    private final List<Change> changes = new ArrayList<>();
    private boolean isCheckpoint;
    private long bytes;

    void publish(CheckedPublish publish) {
        publishes.add(publish);
        bytes += publish.bytes();
    }

    void ack(String subscription, Delivery delivery) {
        subscriptions.add(subscription);
        acks.add(delivery);
    }

    void write(List<Change> more) {
        isCheckpoint = true;
        changes.addAll(more);
        bytes += StateRecords.sizeOf(more);
    }

    /** What it adds to the disk. */
    long bytes() {
        return bytes;
    }

    List<String> subscriptions() {
        return subscriptions;
    }

    /** Checks everything, and only then changes anything. Returns the ids of each publish. */
    List<List<String>> apply(Engine engine) {
        List<LiveSubscription> sources = new ArrayList<>(acks.size());
        for (int i = 0; i < acks.size(); i++) {
            sources.add(source(engine, subscriptions.get(i), acks.get(i)));
        }
        List<LiveTopic> destinations = new ArrayList<>(publishes.size());
        for (CheckedPublish publish : publishes) {
            destinations.add(destination(engine, publish));
        }

        List<List<String>> ids = new ArrayList<>(publishes.size());
        for (int i = 0; i < publishes.size(); i++) {
            CheckedPublish publish = publishes.get(i);
            ids.add(destinations.get(i).publish(publish.messages(), publish.options()));
        }
        for (int i = 0; i < acks.size(); i++) {
            sources.get(i).runtime().ack(acks.get(i));
        }
        if (isCheckpoint) {
            engine.state().apply(changes);
        }
        return ids;
    }

    private static LiveSubscription source(Engine engine, String name, Delivery delivery) {
        LiveSubscription subscription = engine.subscription(name);
        if (subscription.isSeeking() || !subscription.runtime().isUnsettled(delivery)) {
            throw leaseEnded(name, delivery);
        }
        return subscription;
    }

    static BrokerException leaseEnded(String subscription, Delivery delivery) {
        return new BrokerException(
                Code.ABORTED,
                "Nothing was committed, because message " + delivery.messageId() + " of " + subscription
                        + " is no longer this consumer's: its lease has ended, it has been settled, or there was a"
                        + " seek.");
    }

    private LiveTopic destination(Engine engine, CheckedPublish publish) {
        LiveTopic topic = publish.destination(engine);
        if (isCheckpoint && !topic.keepsMessages()) {
            throw ServingRules.keepsNothing(publish.topic());
        }
        return topic;
    }
}
