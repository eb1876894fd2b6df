package dev.serai.routes.kafka;

import dev.serai.routes.bridge.CredentialFilter;
import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.Source;
import dev.serai.routes.bridge.SourceIdentity;
import dev.serai.routes.bridge.SourceType;
import java.util.List;
import org.apache.camel.CamelContext;

/** Kafka as a bridge's source: {@code from: {kafka: …}}, and the route template {@code kafka-to-pubsub}. */
public final class KafkaSourceType implements SourceType {

    static final String BROKERS = "brokers";
    static final String TOPIC = "topic";
    static final String TOPIC_PATTERN = "topicPattern";
    static final String CHECK_INTERVAL = "checkInterval";

    /** For {@link java.util.ServiceLoader}. */
    public KafkaSourceType() {}

    @Override
    public String name() {
        return "kafka";
    }

    @Override
    public List<String> keys() {
        return List.of(
                BROKERS,
                TOPIC,
                TOPIC_PATTERN,
                Settings.START_FROM,
                CHECK_INTERVAL,
                CredentialFilter.ALLOWED_HEADERS,
                Settings.OPTIONS);
    }

    @Override
    public List<Library> libraries(Settings settings) {
        return List.of(
                new Library("org.apache.camel:camel-kafka", "org.apache.camel.component.kafka.KafkaConfiguration"),
                // camel-kafka brings 3.9, which cannot tell the leader epoch of a position past a transaction marker.
                new Library("org.apache.kafka:kafka-clients:4.1.2", "org.apache.kafka.clients.consumer.CloseOptions"));
    }

    @Override
    public Source create(Settings settings, CamelContext camel) {
        return KafkaSource.of(settings, camel);
    }

    @Override
    public SourceIdentity identity(Settings settings, CamelContext camel) {
        return KafkaIdentity.of(settings);
    }
}
