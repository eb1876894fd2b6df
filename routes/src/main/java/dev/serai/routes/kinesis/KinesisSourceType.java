package dev.serai.routes.kinesis;

import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.Source;
import dev.serai.routes.bridge.SourceIdentity;
import dev.serai.routes.bridge.SourceType;
import java.util.List;
import org.apache.camel.CamelContext;

/** Reads every shard of a Kinesis data stream, with its checkpoints in the broker rather than in DynamoDB. */
public final class KinesisSourceType implements SourceType {

    /** Called by {@link java.util.ServiceLoader}. */
    public KinesisSourceType() {}

    @Override
    public String name() {
        return "kinesis";
    }

    @Override
    public List<String> keys() {
        return List.of(
                "stream", "region", "endpoint", "pollInterval", "readers", Settings.START_FROM, Settings.OPTIONS);
    }

    @Override
    public List<Library> libraries(Settings settings) {
        return List.of(new Library(
                "org.apache.camel:camel-aws2-kinesis",
                "org.apache.camel.component.aws2.kinesis.Kinesis2Configuration"));
    }

    @Override
    public Source create(Settings settings, CamelContext camel) {
        KinesisSettings stream = KinesisSettings.read(settings);
        KinesisConnection connection = new KinesisConnection(settings);
        return intake -> StreamReader.read(stream, connection, intake);
    }

    @Override
    public SourceIdentity identity(Settings settings, CamelContext camel) {
        return new KinesisIdentity(KinesisSettings.readStream(settings), new KinesisConnection(settings));
    }
}
