package dev.serai.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PushExampleIT {

    private static final Path EXAMPLE = Path.of("../examples/push");

    @Test
    void theEndpointVerifiesSeraisTokenAndRefusesAForgedOne(@TempDir Path folder) throws Exception {
        String port = Integer.toString(Ports.reserve());
        Files.copy(EXAMPLE.resolve("greet.camel.yaml"), folder.resolve("greet.camel.yaml"));
        Files.writeString(
                folder.resolve("serai.yaml"),
                Files.readString(EXAMPLE.resolve("serai.yaml")).replace("9000", port));
        Path output = folder.resolve("endpoint.txt");

        try (SeraiProcess serai = new SeraiProcess(folder, "run", "--port", "0")) {
            serai.awaitOutput("/q/health/ready", "The request could not be sent");
            String address = "http://127.0.0.1:" + serai.awaitPort();
            Process endpoint = new ProcessBuilder(
                            Jdk.java(EXAMPLE.resolve("Endpoint.java").toString(), port, address))
                    .redirectErrorStream(true)
                    .redirectOutput(output.toFile())
                    .start();
            try {
                serai.eventually(() -> assertThat(output).content().contains("pusher@example.com sent: Hello 1"));

                HttpRequest forged = HttpRequest.newBuilder(URI.create("http://localhost:" + port + "/greetings"))
                        .header("Authorization", "Bearer e30.e30." + "A".repeat(342))
                        .POST(HttpRequest.BodyPublishers.noBody())
                        .build();
                assertThat(HttpClient.newHttpClient()
                                .send(forged, HttpResponse.BodyHandlers.discarding())
                                .statusCode())
                        .isEqualTo(401);
                assertThat(output).content().contains("the signature is wrong");
            } finally {
                endpoint.destroyForcibly().onExit().join();
            }
            assertThat(serai.stdout()).doesNotContain("Nothing pushes");
        }
    }
}
