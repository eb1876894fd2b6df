package dev.serai.routes.kafka;

import dev.serai.routes.bridge.ConfirmedChanges;
import dev.serai.routes.bridge.CredentialFilter;
import dev.serai.routes.bridge.Intake;
import dev.serai.routes.bridge.Setting;
import dev.serai.routes.bridge.Settings;
import dev.serai.routes.bridge.Source;
import dev.serai.routes.bridge.StartFrom;
import java.time.Duration;
import org.apache.camel.CamelContext;

/** The checked settings of one bridge from Kafka, from which each session opens its own clients. */
record KafkaSource(
        ClientProperties client,
        TopicSelection selection,
        StartFrom startFrom,
        Duration checkInterval,
        CredentialFilter credentials,
        ConfirmedChanges confirmed)
        implements Source {

    private static final Duration DEFAULT_CHECK_INTERVAL = Duration.ofSeconds(5);
    private static final Duration MIN_CHECK_INTERVAL = Duration.ofMillis(100);

    static Source of(Settings settings, CamelContext camel) {
        return new KafkaSource(
                ClientProperties.of(settings, camel),
                TopicSelection.of(settings),
                settings.startFrom(),
                settings.find(KafkaSourceType.CHECK_INTERVAL)
                        .map(KafkaSource::readCheckInterval)
                        .orElse(DEFAULT_CHECK_INTERVAL),
                CredentialFilter.of(settings),
                new ConfirmedChanges(settings));
    }

    @Override
    public void read(Intake intake) throws InterruptedException {
        try (ClusterAdmin cluster = new ClusterAdmin(client, intake::isStopping);
                PartitionReader reader = new PartitionReader(client.forConsumer(intake.readBytes()))) {
            new KafkaSession(this, intake, cluster, reader).run();
        }
    }

    private static Duration readCheckInterval(Setting setting) {
        Duration interval = setting.duration();
        if (interval.compareTo(MIN_CHECK_INTERVAL) < 0) {
            throw setting.mustBe("at least " + MIN_CHECK_INTERVAL.toMillis() + "ms");
        }
        return interval;
    }
}
