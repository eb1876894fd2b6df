package dev.serai.routes.mqtt;

import static dev.serai.routes.mqtt.Mosquitto.message;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.routes.bridge.BridgeStatus.State;
import dev.serai.routes.testing.BridgeFixture;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Mosquitto sends a copy for each subscription, except over 3.1.1 if it is told not to. */
@Tag("interop")
class OverlappingFiltersTest {

    private static final String OVERLAPPING = "home/kitchen/#, home/+/state";
    private static final String BOTH = "home/kitchen/state";

    private Mosquitto mosquitto;
    private BridgeFixture bridge;
    private long taken;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        bridge = new BridgeFixture(directory);
        mosquitto = new Mosquitto(directory);
        mosquitto.start("allow_duplicate_messages true");
    }

    @AfterEach
    void stop() {
        bridge.close();
        mosquitto.close();
    }

    @ParameterizedTest
    @CsvSource({"5, true, 0", "3.1.1, false, 1"})
    void eachMessageIsStoredOnceThoughSomeAreEqual(String version, boolean copies, int warnings) throws Exception {
        mosquitto.close();
        mosquitto.start("allow_duplicate_messages " + copies);
        List<String> sent = List.of("on", "on", "on", "off", "on", "off", "off", "", "", "on");
        run(OVERLAPPING, version);

        sent.forEach(state -> mosquitto.publish(BOTH, state));
        assertThat(stored()).isEqualTo(sent);

        mosquitto.publish("home/kitchen", "first only");
        mosquitto.publish("home/hall/state", "second only");
        mosquitto.publish("home/hall/camera", "neither");
        assertThat(stored()).containsExactlyInAnyOrder("first only", "second only");
        assertThat(bridge.status().warnings()).hasSize(warnings);
    }

    @Test
    void whatWasQueuedForAnEarlierListIsStoredOnce() throws Exception {
        run(OVERLAPPING, "5");
        bridge.stop();
        mosquitto.publish(BOTH, "on");
        mosquitto.publish("home/hall/camera", "never asked for");
        mosquitto.publish(BOTH, "on");

        run("home/+/state, +/kitchen/state", "5");
        mosquitto.publish(BOTH, "on");
        mosquitto.publish("home/kitchen/light", "no longer asked for");

        assertThat(stored()).containsExactly("on", "on", "on");
    }

    @ParameterizedTest
    @CsvSource({"5, 1", "3.1.1, 2"})
    void aRetainedMessageIsStoredOnce(String version, int liveCopies) throws Exception {
        mosquitto.publish(message(BOTH, "old").retain(true));
        mosquitto.publish(message("home/hall/camera", "neither").retain(true));
        run(OVERLAPPING, version);
        assertThat(stored()).containsExactly("old");
        mosquitto.publish(message(BOTH, "old").retain(true));
        assertThat(stored()).as("an equal one that is live").hasSize(liveCopies);

        run(OVERLAPPING, version);
        assertThat(stored()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            5     | $share/g/home/kitchen/#, home/+/state
            5     | $share/g/home/kitchen/state, home/#
            3.1.1 | $share/g/home/kitchen/state, home/#
            """)
    void aSharedSubscriptionAddsNoCopyOfWhatAPlainOneBrings(String version, String filters) throws Exception {
        run(filters, version);
        mosquitto.publish(BOTH, "on");
        mosquitto.publish(BOTH, "on");

        assertThat(stored()).containsExactly("on", "on");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            5     | $share/g/home/kitchen/#, $share/g/home/+/state
            3.1.1 | $share/g/home/kitchen/#, home/+/state
            3.1.1 | home/kitchen/#, home/+/state
            """)
    void whatMayNotBeACopyIsKeptWithAWarning(String version, String filters) throws Exception {
        run(filters, version);
        mosquitto.publish(BOTH, "on");

        assertThat(stored()).containsExactly("on", "on");
        assertThat(bridge.status().warnings()).singleElement().asString().contains("home/+/state", "twice");
    }

    @Test
    void aMessageThatBreaksTheProtocolIsStoredOnce() throws Exception {
        run(OVERLAPPING, "5");
        mosquitto.publishRaw(BOTH, Packets.responseTopic("replies/#"), "odd");

        assertThat(stored()).containsExactly("odd");
    }

    @Test
    void theIdentifiersReachNoAttribute() throws Exception {
        run(OVERLAPPING, "5");
        mosquitto.publish(BOTH, "on");

        assertThat(bridge.take(1).get(0).getAttributesMap())
                .containsOnlyKeys("mqtt.topic", "mqtt.qos", "serai.sourceId");
    }

    private void run(String filters, String version) throws Exception {
        bridge.start("mqtt: {url: 'tcp://127.0.0.1:%d', topic: [%s, end], options: {version: %s}}"
                .formatted(mosquitto.port, filters, version));
        bridge.awaitState(State.RUNNING);
    }

    /** All that the bridge has stored since the last call. */
    private List<String> stored() throws InterruptedException {
        mosquitto.publish("end", "end");
        List<String> stored = new ArrayList<>();
        while (!stored.contains("end") || taken + stored.size() < bridge.published()) {
            stored.addAll(bridge.takeText(1));
        }
        taken += stored.size();
        stored.remove("end");
        return stored;
    }
}
