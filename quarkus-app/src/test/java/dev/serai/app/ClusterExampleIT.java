package dev.serai.app;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.SubscriberGrpc;
import dev.serai.interop.LocalKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs copies of examples/cluster, on a Kafka in this JVM. */
@Tag("interop")
@Order(2)
class ClusterExampleIT {

    private static final Path EXAMPLE = Path.of("../examples/cluster");
    private static final Path CONSOLE_TESTS = Path.of("src/test/node/console").toAbsolutePath();
    private static final String AUDIT = "projects/shop/subscriptions/audit";

    private static KafkaClusterTestKit kafka;

    @TempDir
    Path dir;

    @BeforeAll
    static void startKafka() throws Exception {
        kafka = LocalKafka.start(Map.of());
    }

    @AfterAll
    static void stopKafka() throws Exception {
        kafka.close();
    }

    @Test
    void twoNodesActAsOneBroker() throws Exception {
        String pushPort = Integer.toString(Ports.reserve());
        copy("billing.camel.yaml", Map.of());
        String file = copy("serai.yaml", Map.of("9000", pushPort));
        Path shipped = dir.resolve("shipped.txt");
        Process endpoint = new ProcessBuilder(
                        Jdk.java(EXAMPLE.resolve("Shipping.java").toString(), pushPort))
                .redirectErrorStream(true)
                .redirectOutput(shipped.toFile())
                .start();
        try (SeraiProcess first = node(file, "example");
                SeraiProcess second = node(file, "example");
                AppClients toFirst = new AppClients(first.awaitPort());
                AppClients toSecond = new AppClients(second.awaitPort())) {
            serai(first, "publish", "orders", "order 7", "--ordering-key=alice");
            first.eventually(() -> assertThat(first.stdout() + second.stdout()).contains("billed order 7"));
            first.eventually(() -> assertThat(shipped).content().contains("shipped order 7"));
            for (SeraiProcess node : List.of(first, second)) {
                assertThat(backlog(node, "audit")).isOne();
                assertThat(serai(node, "status")).contains("billing", "audit", "shipping");
                assertThat(serai(node, "why", "audit")).contains("No consumer is attached.");
            }

            // The first node has never consumed audit, so it owns no part of it.
            List<ReceivedMessage> pulled = new ArrayList<>();
            second.eventually(() -> {
                pulled.addAll(SubscriberGrpc.newBlockingStub(toSecond.newChannel())
                        .pull(PullRequest.newBuilder()
                                .setSubscription(AUDIT)
                                .setMaxMessages(1)
                                .build())
                        .getReceivedMessagesList());
                assertThat(pulled).isNotEmpty();
            });
            assertThat(pulled.get(0).getMessage().getData().toStringUtf8()).isEqualTo("order 7");
            var unused = SubscriberGrpc.newBlockingStub(toFirst.newChannel())
                    .acknowledge(AcknowledgeRequest.newBuilder()
                            .setSubscription(AUDIT)
                            .addAckIds(pulled.get(0).getAckId())
                            .build());
            awaitEmpty(first, "audit");
            awaitEmpty(second, "audit");

            // Both need the key of push tokens at once, and neither has it yet.
            CompletableFuture<String> keysOfFirst = CompletableFuture.supplyAsync(() -> keys(toFirst));
            assertThat(keys(toSecond)).contains("\"kid\"").isEqualTo(keysOfFirst.get());

            // Whichever partitions the first node had, the second now has them all.
            first.stop();
            for (String order : orders(10, 30)) {
                serai(second, "publish", "orders", order, "--ordering-key=" + order);
            }
            second.awaitOutput(orders(10, 30).stream().map("billed "::concat).toArray(String[]::new));
            second.eventually(() -> assertThat(shipped).content().contains(orders(10, 30)));
            assertThat(pull(second, "audit", 20)).containsExactlyInAnyOrderElementsOf(orders(10, 30));

            // A node that is killed hands nothing over, so its partitions wait for the session's timeout.
            try (SeraiProcess third = node(file, "example")) {
                third.awaitPort();
                second.kill();
                for (String order : orders(30, 50)) {
                    serai(third, "publish", "orders", order, "--ordering-key=" + order);
                }
                third.eventually(() -> assertThat(shipped).content().contains(orders(30, 50)));
            }
        } finally {
            endpoint.destroyForcibly().onExit().join();
        }
    }

    @Test
    void theConsoleWorksOnANodeThatOwnsNothing() throws Exception {
        String file = CONSOLE_TESTS.resolve("serai.yaml").toString();
        try (SeraiProcess owner = node(file, "console")) {
            owner.awaitOutput("The bridge 'drops' has quarantined");
            try (SeraiProcess other = node(file, "console")) {
                Map<String, String> environment = Map.of(
                        "NODE_PATH",
                        Path.of(System.getProperty("serai.interop.dir"), "node_modules")
                                .toString(),
                        "SERAI_URL",
                        "http://127.0.0.1:" + other.awaitPort(),
                        "SERAI_OWNER_URL",
                        "http://127.0.0.1:" + owner.awaitPort());
                ExternalCheck.assertPasses(
                        dir,
                        environment,
                        "node",
                        CONSOLE_TESTS.resolve("cluster.test.mjs").toString());
            }
        }
    }

    /** The steps of docs/scaling.md. */
    @Test
    void eachSubscriptionGetsItsOwnBacklogFromAnEmbeddedBroker() throws Exception {
        try (SeraiProcess old = new SeraiProcess(dir, "run", copy("move/old.yaml", Map.of()), "--port=0")) {
            publish(old, orders(0, 100));
            assertThat(serai(old, "pull", "audit", "--max=1000", "--ack").lines())
                    .filteredOn(line -> line.contains("order "))
                    .hasSize(100);
            publish(old, orders(100, 200));

            String file = copy("move/new.yaml", Map.of("localhost:8085", "127.0.0.1:" + old.awaitPort()));
            try (SeraiProcess node = node(file, "move")) {
                node.awaitOutput("Ready");
                publish(old, orders(200, 300));
                awaitEmpty(old, "billing");
                awaitEmpty(old, "audit");
                publish(node, orders(300, 400));

                assertThat(pull(node, "audit", 300)).containsExactlyInAnyOrderElementsOf(orders(100, 400));
                assertThat(pull(node, "billing", 400)).isEqualTo(orders(0, 400));
                awaitEmpty(node, "billing");
                awaitEmpty(node, "audit");
            }
        }
    }

    private SeraiProcess node(String file, String namespace) throws IOException {
        String broker = "kafka://" + kafka.bootstrapServers() + "?namespace=" + namespace;
        return new SeraiProcess(dir, "run", file, "--broker=" + broker, "--port=0");
    }

    private String copy(String name, Map<String, String> changes) throws IOException {
        String text = Files.readString(EXAMPLE.resolve(name));
        for (Map.Entry<String, String> change : changes.entrySet()) {
            text = text.replace(change.getKey(), change.getValue());
        }
        return Files.writeString(dir.resolve(Path.of(name).getFileName()), text).toString();
    }

    private static List<String> orders(int from, int to) {
        return IntStream.range(from, to).mapToObj(number -> "order " + number).toList();
    }

    private void publish(SeraiProcess to, List<String> orders) throws IOException {
        serai(to, "publish", "orders", "--lines=" + Files.write(dir.resolve("lines"), orders), "--ordering-key=alice");
    }

    /** Takes and acks at least this many. */
    private static List<String> pull(SeraiProcess from, String subscription, int count) {
        List<String> orders = new ArrayList<>();
        from.eventually(() -> {
            serai(from, "pull", subscription, "--max=1000", "--ack")
                    .lines()
                    .filter(line -> line.matches(".*\\sorder \\d+") && !line.startsWith(" "))
                    .forEach(line -> orders.add(line.substring(line.indexOf("order "))));
            assertThat(orders).hasSizeGreaterThanOrEqualTo(count);
        });
        return orders;
    }

    private static void awaitEmpty(SeraiProcess node, String subscription) {
        node.eventually(() -> assertThat(backlog(node, subscription)).isZero());
    }

    private static long backlog(SeraiProcess node, String subscription) throws IOException {
        return serai(node, "peek", subscription, "--json").lines().count();
    }

    private static String keys(AppClients clients) {
        try {
            return clients.get("/.well-known/jwks.json").body();
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Runs a client command in this JVM, and returns its output. */
    private static String serai(SeraiProcess server, String... arguments) throws IOException {
        return CommandResult.runAgainst(server.awaitPort(), arguments).assertSuccess();
    }
}
