package dev.serai.routes.mqtt;

import static dev.serai.routes.testing.BridgeFixture.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Brokers;
import dev.serai.routes.bridge.BridgeStatus.State;
import dev.serai.routes.testing.BridgeFixture;
import dev.serai.routes.testing.PublishFaults;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Mosquitto with its default of 20 messages in flight, and a short queue behind them. */
@Tag("interop")
class BrokerQueueTest {

    private final PublishFaults faults = new PublishFaults();
    private Mosquitto mosquitto;
    private BridgeFixture bridge;

    @BeforeEach
    void start(@TempDir Path directory) throws IOException {
        bridge = new BridgeFixture(directory, faults.around(Brokers.open("memory:")));
        mosquitto = new Mosquitto(directory);
        mosquitto.start("max_queued_messages 200");
    }

    @AfterEach
    void stop() {
        faults.release();
        bridge.close();
        mosquitto.close();
    }

    @Test
    void overMqtt5AStalledStoreDoesNotFillTheQueue() throws Exception {
        run("a", "5");
        faults.holdPublishes();
        publish("a", 500);
        faults.release();

        eventually().until(() -> bridge.published() == 500);
        assertThat(bridge.gaps()).isEmpty();
        assertThat(bridge.status().warnings()).isEmpty();
    }

    @Test
    void theBridgesOwnLimitOnMemoryIsNotBlamedOnTheBroker() throws Exception {
        run("a", "5");
        faults.holdPublishes();
        String large = "x".repeat(400_000);
        IntStream.range(0, 200).forEach(number -> mosquitto.publish("a", large));
        faults.delayPublishes(Duration.ofMillis(30));
        faults.release();

        eventually().until(() -> bridge.published() == 200);
        assertThat(faults.largestPublish()).isLessThan(10);
        assertThat(bridge.status().warnings()).isEmpty();
    }

    @Test
    void whatIsDroppedWhileTheBridgeIsConnectedIsAGap() throws Exception {
        run("a", "3.1.1");
        faults.holdPublishes();
        publish("a", 500);
        faults.release();

        assertGapOfAllBut(220);
    }

    @ParameterizedTest
    @ValueSource(strings = {"5", "3.1.1"})
    void whatIsDroppedWhileTheBridgeIsAwayIsAGap(String version) throws Exception {
        run("a", version);
        bridge.stop();
        publish("a", 500);
        run("a", version);

        assertGapOfAllBut(200);
    }

    @Test
    void topicsThatAreNotListedTakeNoRoomInTheQueue() throws Exception {
        run("[home/kitchen/#, home/+/state]", "3.1.1");
        bridge.stop();
        publish("home/hall/camera", 200);
        mosquitto.publish("home/hall/state", "queued");
        run("[home/kitchen/#, home/+/state]", "3.1.1");
        mosquitto.publish("home/hall/state", "live");

        assertThat(bridge.takeText(1)).containsExactly("queued");
    }

    /** Over 3.1.1, Mosquitto numbers a copy for each subscription, and then sends only one. */
    @ParameterizedTest
    @ValueSource(strings = {"[a/+, +/b]", "a/+"})
    void aCopyThatIsNotSentIsNoGap(String laterFilters) throws Exception {
        run("[a/+, +/b]", "3.1.1");
        bridge.stop();
        publish("a/a", 150);
        publish("a/b", 2);
        run(laterFilters, "3.1.1");

        bridge.take(152);
        assertThat(bridge.gaps()).isEmpty();
    }

    /** The next message shows how many of the 500 are missing. */
    private void assertGapOfAllBut(int kept) throws InterruptedException {
        bridge.take(kept);
        mosquitto.publish("a", "next");

        assertThat(bridge.takeText(1)).containsExactly("next");
        assertThat(bridge.gaps()).singleElement().asString().contains((500 - kept) + " packet ids");
    }

    private void publish(String topic, int count) {
        IntStream.range(0, count).forEach(number -> mosquitto.publish(topic, Integer.toString(number)));
    }

    private void run(String filters, String version) throws Exception {
        bridge.start("mqtt: {url: 'tcp://127.0.0.1:%d', topic: %s, options: {version: %s}}"
                .formatted(mosquitto.port, filters, version));
        bridge.awaitState(State.RUNNING);
    }
}
