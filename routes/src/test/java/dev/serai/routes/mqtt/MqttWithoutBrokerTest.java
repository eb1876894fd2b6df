package dev.serai.routes.mqtt;

import static dev.serai.routes.mqtt.Packets.contentType;
import static dev.serai.routes.mqtt.Packets.packet;
import static dev.serai.routes.mqtt.Packets.properties;
import static dev.serai.routes.mqtt.Packets.text;
import static dev.serai.routes.mqtt.Packets.userProperty;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Brokers;
import dev.serai.broker.StateStore;
import dev.serai.routes.bridge.BridgeStatus.State;
import dev.serai.routes.bridge.Original;
import dev.serai.routes.bridge.Quarantine;
import dev.serai.routes.testing.BridgeFixture;
import dev.serai.routes.testing.Ports;
import dev.serai.routes.testing.PublishFaults;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MqttWithoutBrokerTest {

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "url: 'localhost:1883', topic: a                         | 'url' must be tcp://HOST:PORT",
                "url: 'tcp://me:hunter2@localhost', topic: a             | go under 'options'",
                "url: 'tcp://localhost:port', topic: a                   | 'url' must be tcp://HOST:PORT",
                "url: 'tcp://localhost'                                  | needs 'topic'",
                "url: 'tcp://localhost', topic: []                       | 'topic' has no value",
                "url: 'tcp://localhost', topic: 'a/#/b'                  | misplaced wildcard",
                "url: 'tcp://localhost', topic: a, options: {clientID: x}     | Did you mean 'clientId'?",
                "url: 'tcp://localhost', topic: a, options: {version: 4}      | must be 5 or 3.1.1",
                "url: 'tcp://localhost', topic: a, options: {password: hunter2} | needs a 'username'",
                "url: 'tcp://localhost', topic: a, options: {sessionExpiry: 0}  | must be from 1s",
                "url: 'tcp://localhost', topic: a, options: {caFile: ca.pem}  | begin the url with ssl://",
                "url: 'ssl://localhost', topic: a, options: {caFile: ca.pem}  | ca.pem does not exist"
            })
    void aMistakeStopsTheStartAndNamesItsLine(String settings, String message) {
        try (BridgeFixture bridge = new BridgeFixture(directory)) {
            assertThatThrownBy(() -> bridge.start("mqtt: {" + settings + "}"))
                    .hasMessageContainingAll("serai.yaml:9:", message)
                    .hasMessageNotContaining("hunter2");
        }
    }

    @Test
    void aBrokerThatIsDownShowsInTheStatus() throws Exception {
        int port = Ports.free();
        try (BridgeFixture bridge = new BridgeFixture(directory)) {
            bridge.start("mqtt: {url: 'tcp://127.0.0.1:" + port + "', topic: a}");

            assertThat(bridge.awaitState(State.DOWN).problem())
                    .startsWith("Cannot connect to the MQTT broker at 127.0.0.1:" + port)
                    .contains("Connection refused");
        }
    }

    @Test
    void aBrokerThatHangsUpBeforeItsSubackLeavesNoThreadBehind() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                BridgeFixture bridge = new BridgeFixture(directory)) {
            bridge.startNamed("hung-up", "mqtt: {url: 'tcp://127.0.0.1:" + server.getLocalPort() + "', topic: a}");
            try (Socket client = server.accept()) {
                Packets.read(client.getInputStream());
                byte[] connack = {0x20, 3, 0, 0, 0};
                client.getOutputStream().write(connack);
                Packets.read(client.getInputStream());
            }

            assertThat(bridge.awaitState(State.DOWN).problem()).startsWith("Lost the connection");
        }
        BridgeFixture.eventually()
                .untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                        .noneMatch(thread -> thread.getName().equals("serai-bridge-hung-up-mqtt")));
    }

    @Test
    void whatCannotBeReadIsQuarantinedAndAckedAndTheRestFlows() throws Exception {
        String notUtf8 = String.valueOf((char) 0xFF);
        try (BridgeFixture bridge = new BridgeFixture(directory)) {
            deliver(
                    bridge,
                    "5",
                    text(notUtf8) + "\0\1" + properties(userProperty("Cookie", "secret")) + "one",
                    text("a") + "\0\2" + properties(userProperty("unit", "\0")) + "two",
                    text("a") + "\0\3" + properties(contentType("x") + contentType("y")) + "three",
                    text("a") + "\0\4" + properties("\177" + userProperty("Cookie", "secret")) + "four",
                    text("a") + "\0\5" + properties("\3\0\7x") + "five",
                    text("a") + "\0\6" + properties("\1\2") + "an unknown format",
                    text("a") + "\0\7" + properties("") + "sound");

            assertThat(bridge.takeText(2)).containsExactly("an unknown format", "sound");
            List<Quarantine.Entry> kept = bridge.quarantine();
            assertThat(kept)
                    .extracting(entry -> entry.original().data().toStringUtf8(), Quarantine.Entry::reason)
                    .containsExactly(
                            tuple("one", "Its MQTT topic is not text, and is kept in Base64."),
                            tuple("two", "Its MQTT user property is not text, and is kept in Base64."),
                            tuple("three", "It has the MQTT property 3 more than once, and only the last is kept."),
                            tuple(
                                    "four",
                                    "It has the unexpected MQTT property 127, which is left out with those behind it."),
                            tuple("five", "Its last MQTT property is cut short, and is left out."));
            assertThat(kept.get(0).original().fields())
                    .containsExactly(
                            Original.Field.of("mqtt.topic", "base64:/w=="),
                            Original.Field.of("mqtt.qos", "1"),
                            Original.Field.of("serai.withheld", "Cookie"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"5", "3.1.1"})
    void aTopicWithAWildcardIsBridgedAsItCame(String version) throws Exception {
        try (BridgeFixture bridge = new BridgeFixture(directory)) {
            deliver(bridge, version, text("a/#") + "\0\1" + (version.equals("5") ? properties("") : "") + "wild");

            PubsubMessage read = bridge.take(1).get(0);
            assertThat(read.getData().toStringUtf8()).isEqualTo("wild");
            assertThat(read.getAttributesMap()).containsEntry("mqtt.topic", "a/#");
        }
    }

    @Test
    void aShorterSessionThanWasAskedForIsAWarningAndExplainsTheGap() throws Exception {
        String oneHour = properties((char) 0x11 + "\0\0" + (char) 0x0E + (char) 0x10);
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                BridgeFixture bridge = new BridgeFixture(directory)) {
            bridge.start("mqtt: {url: 'tcp://127.0.0.1:" + server.getLocalPort() + "', topic: a}");
            for (int connection = 0; connection < 2; connection++) {
                try (Socket client = accept(server, "\0\0" + oneHour)) {
                    Packets.read(client.getInputStream());
                    assertThat(bridge.status().warnings())
                            .singleElement()
                            .asString()
                            .contains("only 1h, not 7d");
                }
            }

            assertThat(bridge.gaps()).singleElement().asString().contains("There is no session", "for 1h");
        }
    }

    @Test
    void aNewFilterIsSubscribedBeforeTheOneThatItReplacesEnds() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                BridgeFixture bridge = new BridgeFixture(directory)) {
            for (String filter : List.of("a/+", "a/#")) {
                bridge.start("mqtt: {url: 'tcp://127.0.0.1:%d', topic: %s, options: {version: 3.1.1}}"
                        .formatted(server.getLocalPort(), filter));
                try (Socket client = accept(server, "\1\0")) {
                    answerSubscribe(client, filter);
                    bridge.stop();
                }
            }
        }
    }

    @Test
    void theCheckpointsOfTheFirstReleaseResumeItsSession() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                BridgeFixture bridge = new BridgeFixture(directory)) {
            bridge.broker()
                    .state()
                    .write(List.of(
                            checkpoint("clientId", "serai-test-0123abcd"),
                            checkpoint("filters", "a\0removed"),
                            checkpoint("retained/a", "mqtt:72671b66d2f3ba35d7fadeabe6b689e0")))
                    .join();
            bridge.start("mqtt: {url: 'tcp://127.0.0.1:%d', topic: a, options: {version: 3.1.1}}"
                    .formatted(server.getLocalPort()));
            try (Socket client = server.accept()) {
                assertThat(readText(client)).endsWith(text("serai-test-0123abcd"));
                client.getOutputStream().write(packet(0x20, "\1\0"));
                answerSubscribe(client, "a");
                assertThat(readText(client)).as("the UNSUBSCRIBE").endsWith(text("removed"));
                int retained = Packets.PUBLISH_QOS_1 | 1;
                client.getOutputStream().write(packet(retained, text("a") + "\0\1old"));
                client.getOutputStream().write(packet(Packets.PUBLISH_QOS_1, text("a") + "\0\2new"));

                assertThat(bridge.takeText(1)).containsExactly("new");
                assertThat(bridge.gaps()).isEmpty();
            }
        }
    }

    @Test
    void aNewNameIsNoticedWhenAFilterEndsInAnEmptyLevel() {
        try (BridgeFixture bridge = new BridgeFixture(directory)) {
            bridge.broker().state().write(List.of(checkpoint("filters", "a/"))).join();
            String source = "mqtt: {url: 'tcp://127.0.0.1:" + Ports.free() + "', topic: a/+}";

            assertThatThrownBy(() -> bridge.startNamed("new", source))
                    .hasMessageContaining("confirmChange: 'bridge/test'");
        }
    }

    /** Debian's Mosquitto 2.0.11 cannot play this broker, since it sends a whole window more for each ack. */
    @Test
    void aWindowThatStaysFullIsAWarning() throws Exception {
        PublishFaults faults = new PublishFaults();
        faults.delayPublishes(Duration.ofMillis(20));
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                BridgeFixture bridge = new BridgeFixture(directory, faults.around(Brokers.open("memory:")))) {
            bridge.start("mqtt: {url: 'tcp://127.0.0.1:%d', topic: a, options: {version: 3.1.1}}"
                    .formatted(server.getLocalPort()));
            try (Socket client = accept(server, "\0\0")) {
                client.setTcpNoDelay(true);
                answerSubscribe(client, "a");
                for (int id = 1; id <= 0xFFFF && bridge.status().warnings().isEmpty(); id++) {
                    if (id > 32) {
                        Packets.read(client.getInputStream());
                    }
                    client.getOutputStream()
                            .write(packet(Packets.PUBLISH_QOS_1, text("a") + (char) (id >> 8) + (char) (id & 0xFF)));
                }

                assertThat(bridge.status().warnings())
                        .singleElement()
                        .asString()
                        .contains("only 32 messages in flight");
                assertThat(bridge.gaps()).isEmpty();
            }
        }
    }

    /** Answers a client's CONNECT with this CONNACK. */
    private static Socket accept(ServerSocket server, String connack) throws IOException {
        Socket client = server.accept();
        client.setSoTimeout(30_000);
        Packets.read(client.getInputStream());
        client.getOutputStream().write(packet(0x20, connack));
        return client;
    }

    /** Expects a SUBSCRIBE of 3.1.1 to this filter, and grants it. */
    private static void answerSubscribe(Socket client, String filter) throws IOException {
        String request = readText(client);
        assertThat(request.substring(2)).isEqualTo(text(filter) + "\1");
        client.getOutputStream().write(packet(0x90, request.substring(0, 2) + "\1"));
    }

    private static String readText(Socket client) throws IOException {
        return new String(Packets.read(client.getInputStream()), ISO_8859_1);
    }

    private static StateStore.Change checkpoint(String key, String value) {
        return new StateStore.Change("bridges/test/checkpoints/mqtt/" + key, ByteString.copyFromUtf8(value));
    }

    /** Plays a broker that checks nothing, and waits for the acks of these publishes, whose ids count from 1. */
    private static void deliver(BridgeFixture bridge, String version, String... publishes) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            bridge.start("mqtt: {url: 'tcp://127.0.0.1:%d', topic: a, options: {version: %s}}"
                    .formatted(server.getLocalPort(), version));
            try (Socket client = accept(server, version.equals("5") ? "\0\0\0" : "\0\0")) {
                Packets.read(client.getInputStream());
                for (String publish : publishes) {
                    client.getOutputStream().write(packet(Packets.PUBLISH_QOS_1, publish));
                }
                for (int id = 1; id <= publishes.length; id++) {
                    assertThat(Packets.read(client.getInputStream())).containsExactly(0, id);
                }
            }
        }
    }
}
