package dev.serai.kafka;

import com.google.common.collect.Lists;
import com.google.common.hash.Hashing;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.rules.MessageRules;
import dev.serai.broker.rules.Names;
import dev.serai.broker.rules.ServingRules;
import dev.serai.broker.text.LogThrottle;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Appends messages to their topics. It needs no list of subscriptions for that: each filters what it reads. */
final class Publisher implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);

    /** Messages with no key share a partition for about 8 ms, and so a batch. */
    private static final int STICKY_NANOS_SHIFT = 23;

    private record Checked(Catalog catalog, TopicEntry topic, List<PubsubMessage> messages) {}

    /** Gathers the answers to one call's records. */
    private static final class Receipt {
        final CompletableFuture<List<String>> ids = new CompletableFuture<>();
        private final TopicEntry topic;
        private final RecordMetadata[] places;
        private int missing;
        private volatile @Nullable BrokerException failure;

        Receipt(TopicEntry topic, int records) {
            this.topic = topic;
            places = new RecordMetadata[records];
            missing = records;
        }

        synchronized void stored(int index, RecordMetadata place) {
            places[index] = place;
            countDown();
        }

        synchronized void failed(Throwable cause) {
            if (failure == null) {
                BrokerException why = Failures.of(cause);
                failure = new BrokerException(why.code(), why.getMessage() + " Some of the messages may be stored.");
            }
            countDown();
        }

        private void countDown() {
            if (--missing > 0) {
                return;
            }
            if (failure == null) {
                ids.complete(Lists.transform(
                        Arrays.asList(places), place -> topic.messageId(place.partition(), place.offset())));
            } else {
                ids.completeExceptionally(failure);
            }
        }
    }

    private final Topology topology;
    private final BrokerClock clock;
    private final KafkaProducer<byte[], byte[]> producer;
    private final Map<Long, Long> unreceived = new HashMap<>();
    private final LogThrottle unreceivedWarning = new LogThrottle(Duration.ofMinutes(10));

    Publisher(Cluster cluster, Topology topology, BrokerClock clock) {
        this.topology = topology;
        this.clock = clock;
        producer = cluster.clients.producer("publisher", Map.of());
    }

    /**
     * Checks and sends messages on the caller's thread, which keeps calls in order, and makes the caller wait while the
     * producer's buffer is full. The answer comes on the producer's thread.
     */
    CompletableFuture<List<String>> publish(String name, List<PubsubMessage> batch, boolean mustBeKept) {
        Names.checkTopic(name);
        MessageRules.checkNotEmpty(batch);
        Checked checked = topology.consult(catalog -> {
            TopicEntry topic = catalog.topics.get(name);
            List<PubsubMessage> admitted =
                    catalog.schemas.bind(topic.settings()).admit(MessageRules.essentials(batch));
            if (mustBeKept && !catalog.keepsMessages(topic)) {
                throw ServingRules.keepsNothing(name);
            }
            return new Checked(catalog, topic, admitted);
        });
        countUnreceived(checked);
        return append(checked.topic(), checked.messages(), LogRecord.EVERYONE);
    }

    /** Sends one or more messages with no check, for everyone or for one subscription. */
    CompletableFuture<List<String>> append(TopicEntry topic, List<PubsubMessage> messages, long target) {
        Receipt receipt = new Receipt(topic, messages.size());
        int unkeyed = Math.floorMod(
                Hashing.murmur3_32_fixed()
                        .hashLong(System.nanoTime() >> STICKY_NANOS_SHIFT)
                        .asInt(),
                topic.partitions());
        long wall = clock.wallMillis();
        int count = 0;
        for (PubsubMessage message : messages) {
            int index = count++;
            try {
                BrokerException earlier = receipt.failure;
                if (earlier != null) {
                    throw earlier;
                }
                var unused =
                        producer.send(LogRecord.encode(topic, unkeyed, message, wall, target), (place, failure) -> {
                            if (failure == null) {
                                receipt.stored(index, place);
                            } else {
                                receipt.failed(failure);
                            }
                        });
            } catch (RuntimeException e) {
                receipt.failed(e);
            }
        }
        return receipt.ids;
    }

    /** Waits until all that was sent so far has its answer. */
    void flush() {
        producer.flush();
    }

    /** How many of this node's publishes to a topic nothing received. */
    synchronized long unreceived(TopicEntry topic) {
        return unreceived.getOrDefault(topic.id(), 0L);
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
    }

    private void countUnreceived(Checked checked) {
        Catalog catalog = checked.catalog();
        TopicEntry topic = checked.topic();
        if (catalog.attachedTo(topic)
                        .anyMatch(subscription -> subscription.filter().passesEverything())
                || catalog.keepsEverything(topic)) {
            return;
        }
        long dropped = checked.messages().stream()
                .filter(message -> !catalog.wouldReceive(topic, message))
                .count();
        if (dropped > 0) {
            synchronized (this) {
                long total = unreceived.merge(topic.id(), dropped, Long::sum);
                if (unreceivedWarning.allows(clock.elapsedMillis())) {
                    LOG.warn(
                            "A message published to {} will be dropped, because no subscription receives it ({} so far).",
                            topic.settings().getName(),
                            total);
                }
            }
        }
    }
}
