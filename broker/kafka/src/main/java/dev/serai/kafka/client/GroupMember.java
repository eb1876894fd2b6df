package dev.serai.kafka.client;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.log.SummarizingLogger;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** This node's membership of one consumer group, on a thread of its own. It fetches nothing. */
public final class GroupMember {

    private final Logger log = SummarizingLogger.of(GroupMember.class);
    private static final Duration POLL = Duration.ofSeconds(1);

    /** Is called, on the member's thread, when the group's assignment changes. */
    public interface Listener {

        /** A rebalance has ended, and added these, which may be none. */
        void assigned(Set<Integer> partitions);

        /** These are to go to another node, which waits until this returns, or have gone already. */
        void revoked(Set<Integer> partitions);

        /** Kafka does not let this node take part. It keeps trying. */
        void refused(BrokerException why);

        /** Whether this node has something new to tell the group's assignor. */
        default boolean needsRebalance() {
            return false;
        }
    }

    private final KafkaCluster cluster;
    private final String group;
    private final String topic;
    private final Listener listener;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final CountDownLatch leaving = new CountDownLatch(1);
    private final CompletableFuture<@Nullable Void> left = new CompletableFuture<>();

    /** A member of a group that shares a topic's partitions. */
    public GroupMember(KafkaCluster cluster, String group, String topic, Listener listener) {
        this(cluster, group, topic, listener, CooperativeStickyAssignor.class, Map.of());
    }

    /** The consumer makes the assignor itself, and configures it with these settings. */
    public GroupMember(
            KafkaCluster cluster,
            String group,
            String topic,
            Listener listener,
            Class<? extends ConsumerPartitionAssignor> assignor,
            Map<String, Object> assignorSettings) {
        this.cluster = cluster;
        this.group = group;
        this.topic = topic;
        this.listener = listener;
        Map<String, Object> settings = new HashMap<>(assignorSettings);
        settings.put("group.id", group);
        // The classic protocol leaves the session's timeout and the assignment to us.
        settings.put("group.protocol", "classic");
        settings.put("partition.assignment.strategy", List.of(assignor));
        // The consumer's heartbeat thread wakes this often.
        settings.put("retry.backoff.ms", 100);
        consumer = cluster.newConsumer("member", settings);
    }

    public void start() {
        cluster.newThread(group, this::run).start();
    }

    /** Has it ask {@link Listener#needsRebalance} now. Any thread may call this. */
    public void wake() {
        consumer.wakeup();
    }

    /** Leaves the group. The result completes once the consumer is closed. */
    public CompletableFuture<Void> leave() {
        leaving.countDown();
        consumer.wakeup();
        return left;
    }

    private void run() {
        try {
            consumer.subscribe(List.of(topic), new RebalanceListener());
            while (leaving.getCount() > 0) {
                step();
            }
        } finally {
            try {
                consumer.close(CloseOptions.timeout(POLL));
            } finally {
                left.complete(null);
            }
        }
    }

    private void step() {
        try {
            cluster.prepare();
            if (listener.needsRebalance()) {
                consumer.enforceRebalance();
            }
            consumer.poll(POLL);
        } catch (WakeupException e) {
            // It is time to rejoin, or to leave.
        } catch (RuntimeException e) {
            BrokerException failure = KafkaFailures.of(e);
            if (leaving.getCount() > 0) {
                log.warn("This node cannot take part in the group {}. {}", group, failure.getMessage());
            }
            if (KafkaFailures.deniesAccess(failure) || failure.code() == Code.FAILED_PRECONDITION) {
                listener.refused(failure);
            }
            // If the consumer's heartbeat thread has died, only a rebalance starts another.
            consumer.enforceRebalance();
            var unused = Uninterruptibles.awaitUninterruptibly(leaving, POLL);
        }
    }

    private final class RebalanceListener implements ConsumerRebalanceListener {

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            consumer.pause(partitions);
            // With a position, it does not ask for offsets that we never commit.
            partitions.forEach(partition -> consumer.seek(partition, 0));
            listener.assigned(numbers(partitions));
            // The end of a rebalance cancels a request for another that was made during it.
            if (listener.needsRebalance()) {
                consumer.enforceRebalance();
            }
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            if (!partitions.isEmpty() && leaving.getCount() > 0) {
                listener.revoked(numbers(partitions));
            }
        }

        private Set<Integer> numbers(Collection<TopicPartition> partitions) {
            return partitions.stream().map(TopicPartition::partition).collect(Collectors.toSet());
        }
    }
}
