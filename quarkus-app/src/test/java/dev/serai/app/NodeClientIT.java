package dev.serai.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Google's Node client against the packaged app. */
@Tag("interop")
@Order(5)
class NodeClientIT {

    private static final Path EXAMPLE = Path.of("../examples/node-publisher").toAbsolutePath();

    @TempDir
    Path dir;

    @Test
    void theExamplesOrdersReachItsRoute() throws Exception {
        try (SeraiProcess serai = new SeraiProcess(
                dir, "run", EXAMPLE.resolve("serai.yaml").toString(), "--data", "data", "--port", "0")) {
            Process node = node(EXAMPLE.resolve("publish.js"), serai.awaitPort());
            try {
                assertThat(node.waitFor()).as(nodeOutput()).isZero();
            } finally {
                node.destroyForcibly();
            }

            serai.awaitOutput("Shipping A-1001 to JP", "Shipping A-1002 to NZ", "Shipping A-1003 to PT");
        }
    }

    @Test
    void nothingIsLostThroughAStopAndAKillInMidStream() throws Exception {
        Process node = null;
        try {
            String port = Integer.toString(Ports.reserve());
            try (SeraiProcess serai = new SeraiProcess(dir, "run", "--port", port)) {
                node = node(Path.of("src/test/node/through-restarts.js"), serai.awaitPort());
                awaitMoreMessages(serai);
                serai.stop();
            }
            try (SeraiProcess killed = new SeraiProcess(dir, "run", "--port", port)) {
                awaitMoreMessages(killed);
            }
            try (SeraiProcess serai = new SeraiProcess(dir, "run", "--port", port)) {
                awaitMoreMessages(serai);
                node.getOutputStream().close();

                assertThat(node.waitFor()).as(nodeOutput()).isZero();
                assertThat(nodeOutput()).containsPattern("all \\d+ arrived");
            }
        } finally {
            if (node != null) {
                node.destroyForcibly();
            }
        }
    }

    private void awaitMoreMessages(SeraiProcess serai) throws IOException {
        serai.awaitPort();
        String wanted = "received " + (nodeOutput().lines().count() + 100) + "\n";
        serai.eventually(() -> assertThat(nodeOutput()).contains(wanted));
    }

    private Process node(Path script, int port) throws IOException {
        ProcessBuilder node = new ProcessBuilder("node", script.toString())
                .redirectErrorStream(true)
                .redirectOutput(dir.resolve("node.txt").toFile());
        node.environment()
                .putAll(Map.of(
                        "NODE_PATH",
                        Path.of(System.getProperty("serai.interop.dir"), "node_modules")
                                .toString(),
                        "PUBSUB_EMULATOR_HOST",
                        "127.0.0.1:" + port,
                        "NO_GCE_CHECK",
                        "true",
                        "METADATA_SERVER_DETECTION",
                        "none"));
        return node.start();
    }

    private String nodeOutput() throws IOException {
        return Files.readString(dir.resolve("node.txt"));
    }
}
