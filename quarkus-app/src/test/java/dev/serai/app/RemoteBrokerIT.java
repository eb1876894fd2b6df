package dev.serai.app;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.server.grpc.GrpcServer;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
            String here = "--server=" + origin(serai).getAuthority();

            assertThat(command("status", here))
                    .containsPattern("drops +gcs +files +- +0 +1 ")
                    .doesNotContain("There are no subscriptions");
            assertThat(command("peek", "reader", here)).contains("a client of another broker");
            assertThat(command("quarantine", "list", "drop", here)).contains("Did you mean 'drops'?");
            assertThat(command("quarantine", "list", "drops", "--server=127.0.0.1:" + server.port()))
                    .contains("only to the process that runs it");

            server.close();

            assertThat(command("quarantine", "list", "drops", here)).contains("OBJECT_FINALIZE", "must be an int");
            assertThat(command("status", here)).contains("drops");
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

    /** All that a command prints. */
    private static String command(String... arguments) {
        StringWriter printed = new StringWriter();
        var unused = Serai.execute(new PrintWriter(printed), new PrintWriter(printed), arguments);
        return printed.toString();
    }

    private static URI origin(SeraiProcess serai) throws IOException {
        Matcher origin = Pattern.compile("http://127.0.0.1:\\d+").matcher(serai.stdout());
        assertThat(origin.find()).isTrue();
        return URI.create(origin.group());
    }

    private static HttpResponse<String> get(SeraiProcess serai, String path) throws IOException, InterruptedException {
        return HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(origin(serai).resolve(path)).build(),
                        HttpResponse.BodyHandlers.ofString());
    }
}
