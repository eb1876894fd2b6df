package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.Pulls;
import dev.serai.broker.StateStore.Change;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.admin.SubscriptionStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.ExtendWith;

/** Any number of nodes in a namespace of their own, with four partitions. {@link #broker} is the first. */
@ExtendWith(SharedKafka.class)
abstract class KafkaFixture extends ContractFixture {

    static final String BILLING = subscription("billing");
    static final int PARTITIONS = 4;

    final String namespace = SharedKafka.newNamespace();
    private final List<Broker> nodes = new ArrayList<>();
    final Map<String, Object> client = Map.of("bootstrap.servers", SharedKafka.servers());
    final Admin kafka = Admin.create(client);
    final RecordHooks hooks = new RecordHooks(namespace);
    BrokerOptions options;
    private boolean usesProxy;

    @Override
    Backend open(BrokerOptions options) {
        this.options = options;
        Broker first = node();
        return new Backend(first, first, () -> {
            if (usesProxy) {
                SharedKafka.proxy().restore();
            }
            hooks.close();
            nodes.forEach(Broker::close);
            kafka.close();
        });
    }

    final Broker node() {
        return node("", "");
    }

    final Broker node(String moreOptions, String moreSettings) {
        return nodeAt(SharedKafka.servers(), moreOptions, moreSettings);
    }

    /** A node that the test can cut off, and which then loses its partitions after 4 s. */
    final Broker proxiedNode(String moreOptions) {
        usesProxy = true;
        return nodeAt(SharedKafka.proxy().address(), moreOptions, "session.timeout.ms=4000");
    }

    private Broker nodeAt(String servers, String moreOptions, String moreSettings) {
        try {
            Path settings = Files.writeString(
                    options.dataDirectory().resolve("kafka.properties"),
                    "session.timeout.ms=6000\r\nheartbeat.interval.ms=100\r\n" + moreSettings);
            String uri = SharedKafka.uri(servers, namespace, PARTITIONS) + moreOptions + "&config=" + settings;
            Broker node = Brokers.open(uri, options);
            nodes.add(node);
            return node;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Advances the clock, so that the nodes apply retention again and again, until the condition holds. */
    final void runRetentionUntil(Callable<Boolean> condition) {
        eventually(() -> {
            clock.advance(ofMinutes(1));
            return condition.call();
        });
    }

    final void awaitTrimmed(String log, long records) {
        eventually(() -> {
            clock.advance(ofHours(1));
            return firstOffsets(log) == records;
        });
    }

    private long firstOffsets(String log) throws Exception {
        Map<TopicPartition, OffsetSpec> all = new HashMap<>();
        IntStream.range(0, PARTITIONS)
                .forEach(partition -> all.put(new TopicPartition(log, partition), OffsetSpec.earliest()));
        return kafka.listOffsets(all).all().get().values().stream()
                .mapToLong(found -> found.offset())
                .sum();
    }

    static Subscriber subscribeAt(Broker node) {
        return await(node.subscribe(BILLING, SubscriberOptions.DEFAULTS));
    }

    static SubscriptionStatus statusAt(Broker node) {
        return await(node.subscriptionStatus(BILLING));
    }

    static List<ReceivedMessage> pull(Pulls.Stream stream, boolean wait) {
        return await(stream.next(100, 1 << 20, ofSeconds(10), wait));
    }

    static void ackInOrder(Delivery delivery, Map<String, Integer> next) {
        assertThat(Integer.parseInt(text(delivery)))
                .isEqualTo(next.merge(delivery.message().getOrderingKey(), 1, Integer::sum) - 1);
        assertThat(delivery.ack()).isTrue();
    }

    static void eventually(Callable<Boolean> condition) {
        eventually(condition, ofMillis(5));
    }

    static void eventually(Callable<Boolean> condition, Duration interval) {
        Awaitility.await()
                .atMost(TIMEOUT)
                .pollInSameThread()
                .pollInterval(interval)
                .until(condition);
    }

    static Change put(String key, String value) {
        return new Change(key, ByteString.copyFromUtf8(value));
    }

    static boolean isUp(Broker node) {
        return node.health().state() == BrokerHealth.State.UP;
    }

    /** Opens the namespace's Kafka topic {@code topology}, {@code ledger} (the progress topic) or {@code state}. */
    final CompactedTopic compactedTopic(String table) {
        return new CompactedTopic(kafka, namespace + "." + table);
    }
}
