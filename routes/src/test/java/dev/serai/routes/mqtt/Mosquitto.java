package dev.serai.routes.mqtt;

import static dev.serai.routes.mqtt.Packets.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5PublishBuilder;
import dev.serai.routes.testing.BridgeFixture;
import dev.serai.routes.testing.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;

/** A real Mosquitto on loopback, with a client that publishes to it. */
public final class Mosquitto implements AutoCloseable {

    public final int port = Ports.free();

    private final Path directory;
    private Process process;
    private Mqtt5BlockingClient publisher;

    public Mosquitto(Path directory) {
        this.directory = directory;
    }

    /** Starts it, with an open listener on {@link #port} and then these lines of configuration. */
    public void start(String... lines) throws IOException {
        Path configuration = Files.writeString(directory.resolve("mosquitto.conf"), """
                per_listener_settings true
                user %s
                max_queued_messages 0
                set_tcp_nodelay true
                listener %d 127.0.0.1
                allow_anonymous true
                %s
                """.formatted(
                        System.getProperty("user.name"), port, String.join("\n", lines)));
        // Debian puts it where only root's PATH looks.
        String program = Files.isExecutable(Path.of("/usr/sbin/mosquitto")) ? "/usr/sbin/mosquitto" : "mosquitto";
        Path log = directory.resolve("mosquitto.log");
        process = new ProcessBuilder(program, "-c", configuration.toString())
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        BridgeFixture.eventually()
                .until(() -> !process.isAlive() || Files.readString(log).contains(" running"));
        assertThat(process.isAlive()).as(Files.readString(log)).isTrue();
        publisher =
                Mqtt5Client.builder().serverHost("127.0.0.1").serverPort(port).buildBlocking();
        publisher.connect();
    }

    static Mqtt5PublishBuilder.Complete message(String topic, String payload) {
        return Mqtt5Publish.builder().topic(topic).qos(MqttQos.AT_LEAST_ONCE).payload(payload.getBytes(UTF_8));
    }

    public void publish(String topic, String payload) {
        publish(message(topic, payload));
    }

    void publish(Mqtt5PublishBuilder.Complete message) {
        assertThat(publisher.publish(message.build()).getError()).isEmpty();
    }

    /** Publishes at QoS 1 with these bytes as the properties, as a device with a careless client does. */
    void publishRaw(String topic, String properties, String payload) throws IOException {
        try (Socket device = new Socket(InetAddress.getLoopbackAddress(), port)) {
            device.getOutputStream().write(Packets.packet(0x10, text("MQTT") + "\5\2\0\0\0" + text("device")));
            Packets.read(device.getInputStream());
            device.getOutputStream()
                    .write(Packets.packet(
                            Packets.PUBLISH_QOS_1, text(topic) + "\0\1" + Packets.properties(properties) + payload));
            assertThat(Packets.read(device.getInputStream())).as("the PUBACK").startsWith(0, 1);
        }
    }

    /** Stops it cleanly, which saves its sessions if it has persistence. */
    @Override
    public void close() {
        if (process != null) {
            process.destroy();
            process.onExit().join();
        }
    }
}
