package dev.serai.distribution;

import static dev.serai.distribution.Program.request;
import static dev.serai.distribution.Program.send;
import static java.net.http.HttpRequest.BodyPublishers.ofString;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Does what the kubelet does: it runs the archive with the manifest's arguments, files and variables, and calls its
 * probes.
 */
@Tag("interop")
class KubernetesIT {

    private static final YAMLMapper YAML = new YAMLMapper();
    private static final String TOKEN = "token-of-the-test";
    private static final String BRIDGES = """
              telemetry:
                subscriptions: {readings: {}}
            bridges:
              sensors: {from: {mqtt: {url: "tcp://ADDRESS", topic: "sensors/#"}}, to: {topic: telemetry}}
              clicks: {from: {kafka: {brokers: "ADDRESS", topic: clicks}}, to: {topic: telemetry}}
            """;

    @TempDir
    Path root;

    @Test
    void neitherABacklogNorASourcesOutageFailsAProbe() throws Exception {
        JsonNode container = manifest("StatefulSet").at("/spec/template/spec/containers/0");
        // Bound and not listening, so that it refuses connections and nobody else can take the port.
        try (Socket source = new Socket()) {
            source.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            Files.writeString(
                    Files.createDirectories(mount(container, "topology")).resolve("serai.yaml"),
                    manifest("ConfigMap").at("/data/serai.yaml").asText()
                            + BRIDGES.replace("ADDRESS", "127.0.0.1:" + source.getLocalPort()));
            Files.createDirectories(mount(container, "data").resolve("lost+found"));

            try (Program serai = start(container)) {
                int port = serai.awaitPort("Serving Pub/Sub on port (\\d+)");
                serai.awaitOutput("Ready");
                assertThat(send(publish(port)).statusCode()).isEqualTo(401);
                for (int i = 0; i < 20; i++) {
                    assertThat(send(publish(port).header("Authorization", "Bearer " + TOKEN))
                                    .statusCode())
                            .isEqualTo(200);
                }
                serai.eventually(() -> assertThat(
                                YAML.readTree(send(request(port, "/q/health")).body())
                                        .findParents("sensors"))
                        .singleElement()
                        .satisfies(bridges -> assertThat(bridges).hasSize(2).allMatch(state -> state.asText()
                                .startsWith("DOWN"))));

                for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
                    JsonNode call = container.required(probe).required("httpGet");
                    HttpResponse<String> answer =
                            send(request(port, call.required("path").asText()));

                    assertThat(answer.statusCode())
                            .as("%s: %s", probe, answer.body())
                            .isEqualTo(200);
                    assertThat(call.required("port")).isEqualTo(container.at("/ports/0/name"));
                }
                assertThat(serai.stop()).isEqualTo(143);
            }
        }
        assertThat(mount(container, "data").resolve("data")).isNotEmptyDirectory();
        assertThat(mount(container, "topology").toFile().list()).containsExactly("serai.yaml");
    }

    @Test
    void theImageIsOfThisVersionAndHasThePodsUserAndVolume() throws IOException {
        JsonNode pod = manifest("StatefulSet").at("/spec/template/spec");
        int user = pod.at("/securityContext/runAsUser").asInt();

        assertThat(user).isPositive();
        assertThat(pod.at("/containers/0/image").asText()).isEqualTo("serai:" + System.getProperty("serai.version"));
        assertThat(Files.readAllLines(Path.of("Containerfile")))
                .contains(
                        "USER " + user + ":" + pod.at("/securityContext/fsGroup"),
                        "VOLUME /" + root.relativize(mount(pod.at("/containers/0"), "data")),
                        "EXPOSE " + pod.at("/containers/0/ports/0/containerPort"));
    }

    /** Only the address differs from the pod's, and paths start at {@link #root}. */
    private Program start(JsonNode container) throws Exception {
        Map<String, String> local = Map.of(
                "0.0.0.0", "127.0.0.1", container.at("/ports/0/containerPort").asText(), "0");
        List<String> command = new ArrayList<>();
        command.add(
                Program.unpackArchive(root.resolve("opt")).resolve("bin/serai").toString());
        for (JsonNode argument : container.required("args")) {
            String text = argument.asText();
            command.add(text.startsWith("/") ? root + text : local.getOrDefault(text, text));
        }
        return new Program(
                root,
                Map.of(
                        container.at("/env/0/name").asText(),
                        TOKEN,
                        "JAVA_OPTS",
                        "-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + Files.createDirectory(mount(container, "tmp"))),
                command);
    }

    private Path mount(JsonNode container, String volume) {
        return container.required("volumeMounts").findParents("mountPath").stream()
                .filter(mount -> mount.required("name").asText().equals(volume))
                .map(mount -> Path.of(root + mount.required("mountPath").asText()))
                .findAny()
                .orElseThrow();
    }

    private static HttpRequest.Builder publish(int port) {
        return request(port, "/v1/projects/shop/topics/orders:publish")
                .header("Content-Type", "application/json")
                .POST(ofString("{\"messages\": " + nCopies(1_000, "{\"data\": \"QS0x\"}") + "}"));
    }

    private static JsonNode manifest(String kind) throws IOException {
        try (MappingIterator<JsonNode> documents =
                YAML.readerFor(JsonNode.class).readValues(new File("kubernetes.yaml"))) {
            return documents.readAll().stream()
                    .filter(document -> document.required("kind").asText().equals(kind))
                    .findAny()
                    .orElseThrow();
        }
    }
}
