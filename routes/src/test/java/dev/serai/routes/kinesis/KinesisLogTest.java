package dev.serai.routes.kinesis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.serai.broker.ManualClock;
import dev.serai.broker.yaml.YamlNode;
import dev.serai.routes.bridge.DeclaredBridge;
import dev.serai.routes.bridge.Settings;
import dev.serai.routes.migrate.RecordLog;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KinesisLogTest {

    @Test
    void aLongShardsVolumeIsEstimatedFromItsRecentRecords(@TempDir Path directory) throws Exception {
        ManualClock clock = new ManualClock(Instant.now().minus(Duration.ofHours(10)));
        try (FakeKinesis stream = new FakeKinesis(clock);
                CamelContext camel = new DefaultCamelContext()) {
            stream.open("shardId-0");
            for (int number = 0; number < 9_000; number++) {
                stream.put("shardId-0", "record");
                clock.advance(Duration.ofSeconds(4));
            }
            Path file = Files.writeString(
                    directory.resolve("serai.yaml"),
                    "topics: {events: {}}\nbridges: {events: {to: {topic: events}, from: {"
                            + KinesisEndpoint.source(stream.url(), "") + "}}}");
            Settings settings =
                    DeclaredBridge.allOf(YamlNode.read(file), camel).get(0).settings();

            try (RecordLog log =
                    new KinesisLog(KinesisSettings.read(settings), new KinesisConnection(settings).open(), false)) {
                RecordLog.Volume volume = log.volumeOf(log.extent().get(0));

                assertThat(volume.estimated()).isTrue();
                assertThat(volume.records()).isCloseTo(9_000, withinPercentage(1));
            }
        }
    }
}
