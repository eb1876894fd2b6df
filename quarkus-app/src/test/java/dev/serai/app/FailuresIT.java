package dev.serai.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What ends {@code serai run} and what does not, with a real heap that runs out. */
class FailuresIT {
    /** Each message's body says how the route fails on it. */
    private static final String ROUTES = """
            - beans:
                - {name: hoard, type: java.util.ArrayList}
            - from:
                uri: pubsub:billing?topic=orders&maxDeliveryAttempts=5
                steps:
                  - choice:
                      when:
                        - simple: "${bodyAs(String)} == 'too large'"
                          steps:
                            - bean: {ref: hoard, method: "ensureCapacity(2000000000)"}
                        - simple: "${bodyAs(String)} == 'fill the heap'"
                          steps:
                            - doTry:
                                steps:
                                  - loop:
                                      constant: 100000
                                      steps:
                                        - setBody: {method: {beanType: java.nio.ByteBuffer, method: "allocate(100000)"}}
                                        - bean: {ref: hoard, method: "add(${body})"}
                                doCatch:
                                  - exception: [java.lang.Throwable]
                        - simple: "${bodyAs(String)} == 'queued'"
                          steps:
                            - to: seda:later
                      otherwise:
                        steps:
                          - throwException: {exceptionType: java.io.IOException, message: "No account ${body}"}
            - from:
                uri: seda:later
                steps:
                  - throwException: {exceptionType: java.lang.IllegalStateException, message: "Too late"}
            """;

    @TempDir
    Path dir;

    @Test
    void failingRoutesEndNothingAndLogEachStackTraceOnce() throws Exception {
        try (SeraiProcess serai = run();
                AppClients clients = new AppClients(serai.awaitPort())) {
            publish(clients, Stream.iterate(0, n -> n + 1).limit(200).map(String::valueOf));
            publish(clients, Stream.of("too large", "queued"));

            serai.awaitOutput("OutOfMemoryError", "Error processing exchange");
            // Every message has used its five attempts.
            serai.eventually(() ->
                    assertThat(clients.get("/q/metrics").body()).containsPattern("dead_letter\\S*billing\\S* 202"));
            assertThat(clients.get("/q/health/ready").statusCode()).isEqualTo(200);

            assertThat(serai.stop()).isEqualTo(143);
            assertThat(serai.stdout())
                    .containsOnlyOnce("\njava.io.IOException: No account")
                    .containsPattern("Left out \\d+ more line.* No account")
                    .containsPattern("SedaConsumer. Left out \\d more line.* Too late")
                    .hasSizeLessThan(50_000);
        }
    }

    @Test
    void aFullHeapEndsTheProcessEvenIfTheErrorIsCaught() throws Exception {
        try (SeraiProcess serai = run();
                AppClients clients = new AppClients(serai.awaitPort())) {
            publish(clients, Stream.of("fill the heap"));

            assertThat(serai.awaitExit()).isEqualTo(1);
            assertThat(serai.stderr()).contains("serai: Exiting, because", "OutOfMemoryError");
            assertThat(serai.stdout()).doesNotContain("Stopping");
        }
    }

    /** Kafka's client takes the TLS alert for the size of a response, which is over 300 MB. */
    @Test
    void aBridgeThatSpeaksPlaintextToATlsPortEndsNothing() throws Exception {
        try (ServerSocket tls = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            Files.writeString(dir.resolve("serai.yaml"), """
                    topics:
                      orders: {subscriptions: {billing: {}}}
                    bridges:
                      legacy:
                        from: {kafka: {brokers: "127.0.0.1:%d", topic: orders}}
                        to: {topic: orders}
                    """.formatted(tls.getLocalPort()));
            tls.setSoTimeout((int) SeraiProcess.TIMEOUT.toMillis());
            try (SeraiProcess serai = new SeraiProcess(dir, "run", "--port", "0");
                    Socket client = tls.accept()) {
                client.getOutputStream().write(new byte[] {0x15, 3, 3, 0, 2, 2, 0x50});

                serai.awaitOutput("OutOfMemoryError", "The bridge 'legacy' is down");

                assertThat(serai.stop()).isEqualTo(143);
            }
        }
    }

    private SeraiProcess run() throws IOException {
        Files.writeString(dir.resolve("serai.yaml"), "routes: [routes.yaml]");
        Files.writeString(dir.resolve("routes.yaml"), ROUTES);
        return new SeraiProcess(dir, "run", "--port", "0");
    }

    private static void publish(AppClients clients, Stream<String> bodies) throws IOException, InterruptedException {
        String messages = bodies.map(
                        body -> "{\"data\": \"" + Base64.getEncoder().encodeToString(body.getBytes(UTF_8)) + "\"}")
                .collect(Collectors.joining(",", "{\"messages\": [", "]}"));
        assertThat(clients.send(
                                "POST",
                                "/v1/projects/local/topics/orders:publish",
                                messages,
                                "Content-Type",
                                "application/json")
                        .statusCode())
                .isEqualTo(200);
    }
}
