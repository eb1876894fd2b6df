package dev.serai.kafka.client;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.text.LogThrottle;
import dev.serai.kafka.record.LogPosition;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's membership of one consumer group, on a thread of its own. It fetches only the partitions that have a
 * {@link PartitionFetch}.
 */
public final class GroupMember {

    private static final Logger LOG = LoggerFactory.getLogger(GroupMember.class);
    private static final Duration POLL = Duration.ofSeconds(1);

    /** Is called, on the member's thread, when the group's assignment changes. */
    public interface Listener {

        /** A rebalance has ended, and added these, which may be none. */
        void assigned(Set<Integer> partitions);

        /** These are to go to another node, which waits until this returns, or have gone already. */
        void revoked(Set<Integer> partitions);

        /** Kafka does not let this node take part. It keeps trying. */
        void refused(BrokerException why);
    }

    private final KafkaCluster cluster;
    private final String group;
    private final String topic;
    private final Listener listener;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Queue<PartitionFetch> opened = new ConcurrentLinkedQueue<>();
    private final Map<TopicPartition, PartitionFetch> fetches = new HashMap<>();
    private final CountDownLatch leaving = new CountDownLatch(1);
    private final CompletableFuture<@Nullable Void> left = new CompletableFuture<>();
    private final LogThrottle warnings = new LogThrottle(Duration.ofMinutes(1));

    public GroupMember(KafkaCluster cluster, String group, String topic, Listener listener) {
        this.cluster = cluster;
        this.group = group;
        this.topic = topic;
        this.listener = listener;
        // The classic protocol leaves the session's timeout to us. A partition that resumes waits out the last fetch.
        consumer = cluster.newConsumer(
                "member",
                Map.of(
                        "group.id",
                        group,
                        "group.protocol",
                        "classic",
                        "partition.assignment.strategy",
                        List.of(CooperativeStickyAssignor.class),
                        "fetch.max.wait.ms",
                        100));
    }

    public void start() {
        KafkaClients.threads(group).newThread(this::run).start();
    }

    /** Starts to fetch a partition from the fetch's position, if the partition is assigned to this node. */
    public void open(PartitionFetch fetch) {
        opened.add(fetch);
        wake();
    }

    /** Makes the member's thread check its fetches again. */
    void wake() {
        consumer.wakeup();
    }

    /** Leaves the group. The result completes once the consumer is closed. */
    public CompletableFuture<Void> leave() {
        leaving.countDown();
        wake();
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
            updateFetches();
            ConsumerRecords<byte[], byte[]> fetched = consumer.poll(POLL);
            fetched.nextOffsets().forEach((partition, next) -> {
                PartitionFetch fetch = fetches.get(partition);
                if (fetch != null) {
                    fetch.deliver(fetched.records(partition), LogPosition.of(next.offset(), next.leaderEpoch()));
                }
            });
        } catch (WakeupException e) {
            // The fetches have changed, or it is time to leave.
        } catch (RuntimeException e) {
            BrokerException failure = KafkaFailures.of(e);
            if (leaving.getCount() > 0 && warnings.allows(BrokerClock.SYSTEM.elapsedMillis())) {
                LOG.warn("This node cannot take part in the group {}. {}", group, failure.getMessage());
            }
            if (KafkaFailures.deniesAccess(failure) || failure.code() == Code.FAILED_PRECONDITION) {
                listener.refused(failure);
            }
            var unused = Uninterruptibles.awaitUninterruptibly(leaving, POLL);
        }
    }

    private void updateFetches() {
        Set<TopicPartition> assigned = consumer.assignment();
        for (PartitionFetch fetch = opened.poll(); fetch != null; fetch = opened.poll()) {
            if (assigned.contains(fetch.partition) && fetch.isOpen()) {
                fetches.put(fetch.partition, fetch);
                consumer.seek(fetch.partition, fetch.position().forSeek());
            }
        }
        fetches.values().removeIf(fetch -> !fetch.isOpen());
        fetches.keySet().retainAll(assigned);
        Map<Boolean, List<TopicPartition>> byWanted = assigned.stream().collect(Collectors.partitioningBy(partition -> {
            PartitionFetch fetch = fetches.get(partition);
            return fetch != null && fetch.hasRoom();
        }));
        consumer.resume(byWanted.get(true));
        consumer.pause(byWanted.get(false));
    }

    private final class RebalanceListener implements ConsumerRebalanceListener {

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            consumer.pause(partitions);
            // With a position, it does not ask for offsets that we never commit.
            partitions.forEach(partition -> consumer.seek(partition, 0));
            listener.assigned(numbers(partitions));
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            partitions.forEach(fetches::remove);
            if (!partitions.isEmpty() && leaving.getCount() > 0) {
                listener.revoked(numbers(partitions));
            }
        }

        private Set<Integer> numbers(Collection<TopicPartition> partitions) {
            return partitions.stream().map(TopicPartition::partition).collect(Collectors.toSet());
        }
    }
}
