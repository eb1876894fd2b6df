package dev.serai.app;

import static dev.serai.app.CommandResult.runAgainst;
import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.server.grpc.GrpcServer;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RemoteBrokerIT {

    private static final String READY = "/q/health/ready";

    @Test
    void runsItsRoutesOnAnotherSeraiAndIsReadyOnlyWhileThatAnswers(@TempDir Path dir) throws Exception {
        Files.writeString(dir.resolve("serai.yaml"), "routes: [billing.yaml]");
        Files.writeString(dir.resolve("billing.yaml"), """
                - from: {uri: "pubsub:billing?topic=orders", steps: [log: "billed ${body}"]}
                """);
        PubsubMessage order = PubsubMessage.newBuilder()
                .setData(ByteString.copyFromUtf8("order 7"))
                .build();
        try (Broker served = Brokers.open("memory:");
                GrpcServer server = GrpcServer.start(served, "127.0.0.1", 0);
                SeraiProcess serai =
                        new SeraiProcess(dir, "run", "--broker", "grpc://127.0.0.1:" + server.port(), "--port", "0")) {
            serai.awaitOutput("Ready");
            await(served.publish("projects/local/topics/orders", List.of(order)));
            serai.awaitOutput("billed order 7");
            assertThat(get(serai, READY).statusCode()).isEqualTo(200);
            assertThat(get(serai, "/v1/projects/local/topics").body()).contains("a client of another broker");

            server.close();

            serai.eventually(() -> assertThat(get(serai, READY).body()).contains("cannot be reached"));
            assertThat(get(serai, READY).statusCode()).isEqualTo(503);
            assertThat(dir.resolve("serai-data")).doesNotExist();
        }
    }

    @Test
    void showsItsOwnBridgesEvenWhileTheBrokerIsAwayAndPassesNothingOn(@TempDir Path dir) throws Exception {
        Files.writeString(Files.createDirectory(dir.resolve("in")).resolve("odd.txt"), "");
        Files.writeString(dir.resolve("serai.yaml"), """
                schemas: {number: {type: AVRO, definition: '"int"'}}
                topics:
                  files: {schemaSettings: {schema: number, encoding: JSON}, subscriptions: {reader: {}}}
                bridges:
                  drops: {from: {gcs: {folder: in, settleTime: 0s}}, to: {topic: files}}
                """);
        try (Broker served = Brokers.open("memory:");
                GrpcServer server = GrpcServer.start(served, "127.0.0.1", 0);
                SeraiProcess serai =
                        new SeraiProcess(dir, "run", "--broker", "grpc://127.0.0.1:" + server.port(), "--port", "0")) {
            serai.awaitOutput("Ready", "has quarantined");
            int port = serai.awaitPort();

            assertThat(runAgainst(port, "status").out())
                    .containsPattern("drops +gcs +files +- +0 +1 ")
                    .doesNotContain("There are no subscriptions");
            assertThat(runAgainst(port, "peek", "reader").err()).contains("a client of another broker");
            assertThat(runAgainst(port, "quarantine", "list", "drop").err()).contains("Did you mean 'drops'?");
            assertThat(runAgainst(server.port(), "quarantine", "list", "drops").err())
                    .contains("only to the process that runs it");

            server.close();

            assertThat(runAgainst(port, "quarantine", "list", "drops").out())
                    .contains("OBJECT_FINALIZE", "must be an int");
            assertThat(runAgainst(port, "status").out()).contains("drops");
            assertThat(get(serai, "/q/metrics").body())
                    .containsPattern("serai_bridge_quarantine_records\\{bridge=\"drops\".*} 1.0");
        }
    }

    @Test
    void withoutDeclaringAMissingTopicStopsTheStart(@TempDir Path dir) throws Exception {
        Files.writeString(dir.resolve("serai.yaml"), "topics: {orders: {}}");
        try (Broker served = Brokers.open("memory:");
                GrpcServer server = GrpcServer.start(served, "127.0.0.1", 0);
                SeraiProcess serai = new SeraiProcess(
                        dir, "run", "--broker", "grpc://127.0.0.1:" + server.port(), "--port", "0", "--no-declare")) {
            assertThat(serai.awaitExit()).isEqualTo(1);
            assertThat(serai.stderr()).contains("topics/orders does not exist").hasLineCount(1);
        }
    }

    private static HttpResponse<String> get(SeraiProcess serai, String path) throws IOException, InterruptedException {
        try (AppClients clients = new AppClients(serai.awaitPort())) {
            return clients.get(path);
        }
    }
}
