package dev.serai.kafka.admin;

import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.Names;
import dev.serai.kafka.catalog.CatalogDraft;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.group.DeliveryLoop;
import dev.serai.kafka.progress.ProgressTopic;
import java.time.Instant;
import java.util.function.Consumer;

/** Pauses and resumes subscriptions in the catalog. Each call blocks until this node's consumers have followed it. */
public final class Pauser {

    private final TopologyTopic topology;
    private final ProgressTopic progressTopic;
    private final DeliveryLoop loop;
    private final BrokerClock clock;

    public Pauser(TopologyTopic topology, ProgressTopic progressTopic, DeliveryLoop loop, BrokerClock clock) {
        this.topology = topology;
        this.progressTopic = progressTopic;
        this.loop = loop;
        this.clock = clock;
    }

    void pause(String subscription) {
        Names.checkSubscription(subscription);
        long id = topology.current().subscription(subscription).id();
        progressTopic.catchUp();
        if (progressTopic.consumedByOlderNodes().contains(id)) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION,
                    "A node of Serai 0.1.0 consumes " + subscription
                            + ", and would go on delivering it: upgrade or stop that node first.");
        }
        commit(draft -> draft.pauseSubscription(subscription, Instant.ofEpochMilli(clock.wallMillis())));
    }

    void resume(String subscription) {
        Names.checkSubscription(subscription);
        commit(draft -> draft.resumeSubscription(subscription));
    }

    private void commit(Consumer<CatalogDraft> change) {
        KafkaFailures.await(topology.edit(change));
        loop.awaitRound();
    }
}
