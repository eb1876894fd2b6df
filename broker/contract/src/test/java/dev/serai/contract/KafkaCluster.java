package dev.serai.contract;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.apache.kafka.common.test.TestKitNodes;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The one Kafka cluster that all tests share, in their JVM, each in a namespace of its own. */
final class KafkaCluster implements BeforeAllCallback {

    /** Held here, or the levels would be collected with their loggers. */
    private static final List<Logger> NOISY = Stream.of("kafka", "org.apache.kafka", "state.change.logger")
            .map(Logger::getLogger)
            .toList();

    private static final AtomicInteger NAMESPACES = new AtomicInteger();
    private static volatile String servers;

    @Override
    public void beforeAll(ExtensionContext context) {
        servers = context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .computeIfAbsent(KafkaCluster.class, unused -> start(), KafkaClusterTestKit.class)
                .bootstrapServers();
    }

    static String servers() {
        return servers;
    }

    static String newNamespace() {
        return "test-" + NAMESPACES.incrementAndGet();
    }

    static String uri(String namespace, int partitions) {
        // The tests' clock stands still in the past.
        return "kafka://" + servers + "?clockLag=36500d&namespace=" + namespace + "&partitions=" + partitions;
    }

    private static KafkaClusterTestKit start() {
        NOISY.forEach(logger -> logger.setLevel(Level.SEVERE));
        try {
            KafkaClusterTestKit.Builder builder = new KafkaClusterTestKit.Builder(new TestKitNodes.Builder()
                    .setCombined(true)
                    .setNumControllerNodes(1)
                    .setNumBrokerNodes(1)
                    .build());
            Map.of(
                            "offsets.topic.num.partitions",
                            "1",
                            "offsets.topic.replication.factor",
                            "1",
                            "transaction.state.log.num.partitions",
                            "1",
                            "transaction.state.log.replication.factor",
                            "1",
                            "transaction.state.log.min.isr",
                            "1",
                            "group.initial.rebalance.delay.ms",
                            "0",
                            "group.min.session.timeout.ms",
                            "1000",
                            "log.cleaner.backoff.ms",
                            "100",
                            "log.index.size.max.bytes",
                            "65536")
                    .forEach(builder::setConfigProp);
            KafkaClusterTestKit cluster = builder.build();
            cluster.format();
            cluster.startup();
            cluster.waitForReadyBrokers();
            return cluster;
        } catch (Exception e) {
            throw new IllegalStateException("Kafka did not start", e);
        }
    }
}
