package dev.serai.routes.kinesis;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.SourceType.Library;
import dev.serai.routes.bridge.Target;
import dev.serai.routes.bridge.TargetType;
import java.util.List;
import org.apache.camel.CamelContext;

/** Kinesis as a bridge's target: {@code to: {kinesis: …}}, and the route template {@code pubsub-to-kinesis}. */
public final class KinesisTargetType implements TargetType {

    /** Called by {@link java.util.ServiceLoader}. */
    public KinesisTargetType() {}

    @Override
    public String name() {
        return "kinesis";
    }

    @Override
    public List<String> keys() {
        return List.of("stream", "region", "endpoint", Settings.OPTIONS);
    }

    @Override
    public List<Library> libraries(Settings settings) {
        return new KinesisSourceType().libraries(settings);
    }

    @Override
    public Target create(Settings settings, CamelContext camel) {
        return KinesisTarget.of(settings);
    }

    @Override
    public String placeOf(PubsubMessage read) {
        return KinesisRecords.placeOf(read);
    }

    @Override
    public String sourceAttribute() {
        return KinesisMessages.STREAM;
    }
}
