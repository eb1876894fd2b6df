package dev.serai.kafka.state;

import dev.serai.broker.Broker;
import dev.serai.broker.Leadership;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.concurrent.OpenCalls;
import dev.serai.kafka.group.OwnershipCheck;
import dev.serai.kafka.publish.KafkaPublisher;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** The {@link Election}s in which this node is a candidate or the leader. */
public final class Elections {

    private final KafkaCluster cluster;
    private final OpenCalls calls;
    private final StateTopic stateTopic;
    private final KafkaPublisher publisher;
    private final MemoryBudget budget;
    private final OwnershipCheck ownership;
    private final Set<Election> open = ConcurrentHashMap.newKeySet();

    public Elections(
            KafkaCluster cluster,
            OpenCalls calls,
            StateTopic stateTopic,
            KafkaPublisher publisher,
            MemoryBudget budget,
            OwnershipCheck ownership) {
        this.cluster = cluster;
        this.calls = calls;
        this.stateTopic = stateTopic;
        this.publisher = publisher;
        this.budget = budget;
        this.ownership = ownership;
    }

    /** See {@link Broker#lead}. */
    public CompletableFuture<Leadership> lead(String role) {
        if (calls.isClosed()) {
            return CompletableFuture.failedFuture(KafkaFailures.closed());
        }
        Election election = new Election(role, cluster, calls, stateTopic, publisher, budget, open::remove);
        open.add(election);
        CompletableFuture<Leadership> won = election.start();
        // A node that began to close meanwhile may have missed this one.
        if (calls.isClosed()) {
            election.close();
        }
        return won;
    }

    /**
     * Ends the terms of a node that has lost contact with Kafka. It cannot learn that it has a successor, and the two
     * would compete for their source.
     */
    public void resignIfCutOff() {
        open.forEach(election -> election.resignIf(ownership::hasLapsedSince));
    }

    /** Ends every candidacy and term. The results complete when this node has left the groups. */
    public List<CompletableFuture<Void>> withdraw() {
        return open.stream().map(Election::withdraw).toList();
    }
}
