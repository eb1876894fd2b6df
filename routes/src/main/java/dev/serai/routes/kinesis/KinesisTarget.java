package dev.serai.routes.kinesis;

import dev.serai.routes.bridge.Intake;
import dev.serai.routes.bridge.Origin;
import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.Target;
import software.amazon.awssdk.services.kinesis.KinesisClient;

/** The checked settings of one bridge to Kinesis, from which each session opens its own client. */
record KinesisTarget(String stream, KinesisConnection connection) implements Target {

    static Target of(Settings settings) {
        return new KinesisTarget(KinesisSettings.readStream(settings), new KinesisConnection(settings));
    }

    @Override
    public Sender open(Intake session, Origin origin) {
        KinesisClient client = connection.open();
        try {
            return new KinesisSender(
                    client,
                    client.describeStreamSummary(request -> request.streamName(stream))
                            .streamDescriptionSummary(),
                    session);
        } catch (RuntimeException e) {
            client.close();
            throw e;
        }
    }

    @Override
    public String name() {
        return stream;
    }

    @Override
    public boolean isNamedBy(Settings source) {
        return KinesisSettings.readStream(source).equals(stream);
    }

    @Override
    public boolean isReadBy(Settings source) {
        return isNamedBy(source) && connection.hasAddressOf(new KinesisConnection(source));
    }
}
