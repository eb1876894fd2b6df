package dev.serai.contract;

import dev.serai.interop.LocalKafka;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.network.ListenerName;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The one Kafka cluster that all tests share, in their JVM, each in a namespace of its own. */
final class KafkaCluster implements BeforeAllCallback {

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
        Map<String, String> all = new HashMap<>();
        all.put("group.min.session.timeout.ms", "1000");
        all.put("log.cleaner.backoff.ms", "100");
        all.put("log.index.size.max.bytes", "65536");
        all.put("listeners", "EXTERNAL://localhost:0,SECOND://127.0.0.1:0,CONTROLLER://localhost:0");
        all.put("advertised.listeners", "EXTERNAL://localhost:0,SECOND://" + advertised);
        all.put("listener.security.protocol.map", "EXTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,SECOND:" + protocol);
        all.putAll(settings);
        try {
            return LocalKafka.start(all);
        } catch (Exception e) {
            throw new IllegalStateException("Kafka did not start", e);
        }
    }
}
