package dev.serai.routes.kafka;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.camel.message.KafkaAttributes;
import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.SourceType.Library;
import dev.serai.routes.bridge.Target;
import dev.serai.routes.bridge.TargetType;
import java.util.List;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/** Kafka as a bridge's target: {@code to: {kafka: …}}, and the route template {@code pubsub-to-kafka}. */
public final class KafkaTargetType implements TargetType {

    /** For {@link java.util.ServiceLoader}. */
    public KafkaTargetType() {}

    @Override
    public String name() {
        return "kafka";
    }

    @Override
    public List<String> keys() {
        return List.of(KafkaSourceType.BROKERS, KafkaSourceType.TOPIC, Settings.OPTIONS);
    }

    @Override
    public List<Library> libraries(Settings settings) {
        return new KafkaSourceType().libraries(settings);
    }

    @Override
    public Target create(Settings settings, CamelContext camel) {
        return KafkaTarget.of(settings, camel);
    }

    @Override
    public @Nullable String markOn(PubsubMessage read) {
        return KafkaRecords.markOn(read);
    }

    @Override
    public @Nullable String placeOf(PubsubMessage read) {
        return KafkaRecords.placeOf(read);
    }

    @Override
    public String sourceAttribute() {
        return KafkaAttributes.TOPIC;
    }
}
