package dev.serai.contract;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.apache.kafka.common.network.ListenerName;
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
    private static volatile Shared shared;

    private record Shared(KafkaClusterTestKit kafka, Relay relay) implements AutoCloseable {
        @Override
        public void close() throws Exception {
            relay.close();
            kafka.close();
        }
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        shared = context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .computeIfAbsent(KafkaCluster.class, unused -> startShared(), Shared.class);
    }

    static String servers() {
        return shared.kafka().bootstrapServers();
    }

    /** A second way in, on which a client stays. */
    static Relay relay() {
        return shared.relay();
    }

    static String newNamespace() {
        return "test-" + NAMESPACES.incrementAndGet();
    }

    static String uri(String namespace, int partitions) {
        return uri(servers(), namespace, partitions);
    }

    static String uri(String servers, String namespace, int partitions) {
        // The tests' clock stands still in the past.
        return "kafka://" + servers + "?clockLag=36500d&namespace=" + namespace + "&partitions=" + partitions;
    }

    /** Where a cluster's second listener is bound. */
    static int secondPort(KafkaClusterTestKit cluster) {
        return cluster.brokers().get(0).boundPort(new ListenerName("SECOND"));
    }

    private static Shared startShared() {
        Relay relay = new Relay();
        KafkaClusterTestKit kafka = start("PLAINTEXT", relay.address(), Map.of());
        relay.forwardTo(secondPort(kafka));
        return new Shared(kafka, relay);
    }

    /** Starts a cluster with a plain listener, and a second one that has this protocol and gives out this address. */
    static KafkaClusterTestKit start(String protocol, String advertised, Map<String, String> settings) {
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
            builder.setConfigProp("listeners", "EXTERNAL://localhost:0,SECOND://127.0.0.1:0,CONTROLLER://localhost:0")
                    .setConfigProp("advertised.listeners", "EXTERNAL://localhost:0,SECOND://" + advertised)
                    .setConfigProp(
                            "listener.security.protocol.map",
                            "EXTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,SECOND:" + protocol);
            settings.forEach(builder::setConfigProp);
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
