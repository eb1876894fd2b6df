package dev.serai.app.http;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.broker.internal.memory.MemoryUse.REQUESTS;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.ManualClock;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.server.api.Access;
import dev.serai.server.api.AdminApi;
import dev.serai.server.api.PubsubApi;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.grpc.GrpcApi;
import dev.serai.server.rest.RestApi;
import dev.serai.server.transport.CallRegistry;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.Status;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.ext.web.Router;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Clients that stall, on Vert.x's real sockets and a manual clock. */
class VertxStreamTest {

    private static final Vertx VERTX = Vertx.vertx();
    private static final String TOPIC = "projects/shop/topics/orders";
    private static final String SUBSCRIPTION = "projects/shop/subscriptions/billing";
    private static final byte[] BODY =
            ("{\"messages\": [{\"data\": \"" + "A".repeat(2_000_000) + "\"}]}").getBytes(US_ASCII);

    private final ManualClock clock = new ManualClock(Instant.parse("2026-03-04T05:06:07Z"));
    private final Broker broker = Brokers.open("memory:", clock);

    /** No large request fits, so they take turns with the overdraft. */
    private final MemoryBudget budget = new MemoryBudget(4 << 20);

    private final PubsubApi api = new PubsubApi(broker, ServerTimeouts.DEFAULT);
    private final CallRegistry calls = new CallRegistry(budget, ServerTimeouts.DEFAULT.withClock(clock));
    private int port;

    @BeforeEach
    void serve() {
        await(broker.createTopic(Topic.newBuilder().setName(TOPIC).build()));
        await(broker.createSubscription(Subscription.newBuilder()
                .setName(SUBSCRIPTION)
                .setTopic(TOPIC)
                .setAckDeadlineSeconds(600)
                .build()));
        AdminApi admin = new AdminApi(broker, "shop", false);
        RestApi rest = new RestApi(calls, admin, api);
        GrpcApi grpc = new GrpcApi(calls, admin, api);
        Router router = Router.router(VERTX);
        router.route("/v1/*")
                .handler(call ->
                        rest.serve(new VertxStream(call), "POST", call.request().uri()));
        router.route()
                .handler(
                        call -> grpc.serve(new VertxStream(call), call.request().path()));
        HttpServerOptions options = new HttpServerOptions().setSendBufferSize(64 << 10);
        new RequestRouter(Access.loopback()).customizeHttpServer(options);
        port = VERTX.createHttpServer(options)
                .requestHandler(router)
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
    }

    @AfterEach
    void stop() {
        api.close();
        calls.close();
        broker.close();
    }

    @AfterAll
    static void stopVertx() {
        VERTX.close().toCompletionStage().toCompletableFuture().join();
    }

    @Test
    void uploadsThatStopLeaveTogetherAndTheNextOneIsStored() throws IOException {
        try (Socket nearItsEnd = post(TOPIC + ":publish", BODY.length)) {
            nearItsEnd.getOutputStream().write(BODY, 0, BODY.length - 1);
            eventually().until(() -> budget.usage(REQUESTS).bytes() > BODY.length);
            try (Socket neverSent = post(TOPIC + ":publish", BODY.length);
                    Socket small = post(TOPIC + ":publish", 32)) {
                eventually().until(() -> budget.usage(REQUESTS).waiting() == 1);
                small.getOutputStream().write("{\"messages\": [{\"data\": \"aGk=\"}]}".getBytes(US_ASCII));
                assertThat(statusLine(small)).contains("200");

                inTime(() ->
                        budget.usage(REQUESTS).bytes() + budget.usage(REQUESTS).waiting() == 0);

                assertThat(List.of(statusLine(nearItsEnd), statusLine(neverSent)))
                        .allMatch(line -> line.contains("503"));
            }
        }
        try (Socket next = post(TOPIC + ":publish", BODY.length)) {
            next.getOutputStream().write(BODY);
            assertThat(statusLine(next)).contains("200");
        }
    }

    @Test
    void anUploadThatWaitedIsReadOnceTheOneBeforeItLeaves() throws IOException {
        Socket first = post(TOPIC + ":publish", BODY.length);
        eventually().until(() -> budget.usage(REQUESTS).bytes() > BODY.length);
        try (Socket second = post(TOPIC + ":publish", BODY.length)) {
            eventually().until(() -> budget.usage(REQUESTS).waiting() == 1);

            first.close();
            second.getOutputStream().write(BODY);

            assertThat(statusLine(second)).contains("200");
        }
    }

    @Test
    void anUploadMayWaitWhileItUpgradesItsConnectionToHttp2() throws Exception {
        Socket first = post(TOPIC + ":publish", BODY.length);
        eventually().until(() -> budget.usage(REQUESTS).bytes() > BODY.length);
        var upgrading = HttpClient.newHttpClient()
                .sendAsync(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/v1/" + TOPIC + ":publish"))
                                .POST(HttpRequest.BodyPublishers.ofByteArray(BODY))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
        eventually().until(() -> budget.usage(REQUESTS).waiting() == 1);

        first.close();

        assertThat(upgrading.get().body()).contains("messageIds");
        assertThat(upgrading.get().version()).isEqualTo(HttpClient.Version.HTTP_2);
    }

    @Test
    void aResponseThatIsNotReadIsDroppedAndItsMessageComesBack() throws IOException {
        publishLargeMessage();
        try (Socket unread = post(SUBSCRIPTION + ":pull", 18)) {
            unread.getOutputStream().write("{\"maxMessages\": 1}".getBytes(US_ASCII));
            eventually().until(() -> inFlight() == 1);

            inTime(() -> inFlight() == 0);

            assertThat(unread.getInputStream().readAllBytes().length).isBetween(1, 3_000_000);
        }
    }

    @Test
    void aStreamThatIsNotReadIsResetAndItsMessageComesBack() {
        publishLargeMessage();
        ManagedChannel channel = ManagedChannelBuilder.forAddress("127.0.0.1", port)
                .usePlaintext()
                .build();
        try {
            CompletableFuture<Status> closed = new CompletableFuture<>();
            var unread = channel.newCall(SubscriberGrpc.getStreamingPullMethod(), CallOptions.DEFAULT);
            unread.start(
                    new ClientCall.Listener<>() {
                        @Override
                        public void onClose(Status status, Metadata trailers) {
                            closed.complete(status);
                        }
                    },
                    new Metadata());
            unread.sendMessage(StreamingPullRequest.newBuilder()
                    .setSubscription(SUBSCRIPTION)
                    .setStreamAckDeadlineSeconds(600)
                    .build());
            eventually().until(() -> inFlight() == 1);

            inTime(() -> inFlight() == 0);

            unread.request(1);
            assertThat(closed.join().getCode()).isIn(Status.Code.INTERNAL, Status.Code.UNAVAILABLE);
        } finally {
            channel.shutdownNow();
        }
    }

    private void publishLargeMessage() {
        await(broker.publish(
                TOPIC,
                List.of(PubsubMessage.newBuilder()
                        .setData(ByteString.copyFrom(new byte[3_000_000]))
                        .build())));
    }

    private long inFlight() {
        return await(broker.subscriptionStatus(SUBSCRIPTION)).inFlight();
    }

    /** Sends the head of a request. */
    private Socket post(String path, int length) throws IOException {
        Socket socket = new Socket();
        socket.setReceiveBufferSize(64 << 10);
        socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        socket.getOutputStream()
                .write(("POST /v1/" + path + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: " + length + "\r\n\r\n")
                        .getBytes(US_ASCII));
        return socket;
    }

    private static String statusLine(Socket socket) throws IOException {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII)).readLine();
    }

    /** Runs the clock, but not as far as the end of a lease. */
    private void inTime(Callable<Boolean> condition) {
        eventually().until(() -> {
            clock.advance(Duration.ofSeconds(clock.elapsedMillis() < 540_000 ? 5 : 0));
            return condition.call();
        });
    }

    private static ConditionFactory eventually() {
        return Awaitility.await().atMost(Duration.ofSeconds(30)).pollInterval(Duration.ofMillis(50));
    }
}
