package dev.serai.app;

import static dev.serai.app.AppClients.failure;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.common.util.concurrent.Futures;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.ModifyPushConfigRequest;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.StreamingPullRequest;
import com.google.pubsub.v1.StreamingPullResponse;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.ErrorInfo;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpServer;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.BlockingClientCall;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.component.google.pubsub.GooglePubsubComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;

/** Pub/Sub v1 on the packaged app's port. The tests share one process, and each has its own topic. */
class ServerIT {

    private static SeraiProcess serai;
    private static AppClients clients;

    private PublisherGrpc.PublisherBlockingStub publisher;
    private SubscriberGrpc.SubscriberBlockingStub subscriber;
    private String id;
    private String topic;
    private String subscription;

    @BeforeAll
    static void start(@TempDir Path dir) throws IOException {
        serai = new SeraiProcess(dir, "run", "--port", "0");
        clients = new AppClients(serai.awaitPort());
        assertThat(serai.stdout()).contains("Serving Pub/Sub on port " + serai.awaitPort());
    }

    @AfterAll
    static void aStopEndsStreamsWithUnavailable() throws Exception {
        try (SeraiProcess running = serai;
                AppClients open = clients) {
            ManagedChannel channel = open.newChannel();
            create(channel, "last");
            var stream = stream(channel, "projects/shop/subscriptions/last");
            stream.write(StreamingPullRequest.getDefaultInstance());
            stream.read();

            running.stop();

            assertThatThrownBy(stream::read).hasMessage("UNAVAILABLE: The server is stopping; try again.");
            assertThat(running.stdout() + running.stderr()).doesNotContain("ERROR", "\tat ");
        }
    }

    @BeforeEach
    void createATopic(TestInfo test) {
        id = "t-" + test.getTestMethod().orElseThrow().getName();
        topic = "projects/shop/topics/" + id;
        subscription = "projects/shop/subscriptions/" + id;
        ManagedChannel channel = clients.newChannel();
        publisher = PublisherGrpc.newBlockingStub(channel);
        subscriber = SubscriberGrpc.newBlockingStub(channel);
        create(channel, id);
    }

    @Test
    void tenMegabytesCrossBetweenGrpcAndRest() throws Exception {
        byte[] data = new byte[10_000_000];
        new Random(1).nextBytes(data);
        String base64 = Base64.getEncoder().encodeToString(data);

        publisher.publish(request(data));
        HttpResponse<String> pulled = clients.send("POST", "/v1/" + subscription + ":pull", "{\"maxMessages\": 1}");
        HttpResponse<String> published =
                clients.send("POST", "/v1/" + topic + ":publish", "{\"messages\": [{\"data\": \"" + base64 + "\"}]}");

        assertThat(pulled.body().contains(base64)).isTrue();
        assertThat(published.statusCode()).as(published.body()).isEqualTo(200);
        assertThat(Arrays.equals(pull().getMessage().getData().toByteArray(), data))
                .isTrue();
    }

    @Test
    void anOversizedRequestIsInvalidEveryWay() throws Exception {
        PublishRequest huge = request(new byte[20_000_000]);

        HttpResponse<String> rest = clients.send("POST", "/v1/" + topic + ":publish", " ".repeat(20_000_000));
        Status plain = failure(() -> publisher.publish(huge));
        Status compressed = failure(() -> publisher.withCompression("gzip").publish(huge));
        publisher.withCompression("gzip").publish(request("small".getBytes(UTF_8)));

        assertThat(rest.statusCode()).isEqualTo(400);
        assertThat(rest.body()).contains("INVALID_ARGUMENT", "larger than");
        assertThat(List.of(plain.getCode(), compressed.getCode())).containsOnly(INVALID_ARGUMENT);
        assertThat(pull().getMessage().getData().toStringUtf8()).isEqualTo("small");
    }

    @Test
    void aFloodLargerThanTheHeapIsStored() throws Exception {
        PublishRequest megabyte = request(new byte[1 << 20]);
        var async = PublisherGrpc.newFutureStub(publisher.getChannel());

        var flood = Stream.generate(() -> async.publish(megabyte)).limit(300).toList();

        assertThat(Futures.allAsList(flood).get())
                .map(response -> response.getMessageIds(0))
                .doesNotHaveDuplicates();
    }

    @Test
    void anIdlePullEndsEmptyBeforeItsDeadline() {
        PullRequest idle = PullRequest.newBuilder()
                .setSubscription(subscription)
                .setMaxMessages(1)
                .build();

        // A busy machine may miss one deadline, but not all.
        serai.eventually(() -> assertThatNoException()
                .isThrownBy(() ->
                        subscriber.withDeadlineAfter(400, TimeUnit.MILLISECONDS).pull(idle)));
    }

    @Test
    void failuresKeepTheirTextAndDetails() throws Exception {
        subscriber.createSubscription(Subscription.newBuilder()
                .setName(subscription + "-once")
                .setTopic(topic)
                .setEnableExactlyOnceDelivery(true)
                .build());
        AcknowledgeRequest stale = AcknowledgeRequest.newBuilder()
                .setSubscription(subscription + "-once")
                .addAckIds("stale")
                .build();

        StatusRuntimeException refused =
                catchThrowableOfType(StatusRuntimeException.class, () -> subscriber.acknowledge(stale));
        Status misnamed = failure(() ->
                publisher.createTopic(Topic.newBuilder().setName("100% café").build()));

        assertThat(StatusProto.fromThrowable(refused)
                        .getDetails(0)
                        .unpack(ErrorInfo.class)
                        .getMetadataMap())
                .containsOnlyKeys("stale");
        assertThat(misnamed.getDescription()).contains("'100% café'");
    }

    @Test
    void whatALostConnectionHeldComesBackLongBeforeItsDeadline() throws Exception {
        ManagedChannel doomed = clients.newChannel();
        publisher.publish(request("held".getBytes(UTF_8)));
        assertThat(stream(doomed, subscription).read().getReceivedMessagesCount())
                .isOne();

        doomed.shutdownNow();

        assertThat(pull().getMessage().getData().toStringUtf8()).isEqualTo("held");
    }

    @Test
    void theStockCamelComponentPublishesAndConsumesWithGooglesClient() throws Exception {
        Set<String> received = ConcurrentHashMap.newKeySet();
        List<String> sent =
                IntStream.range(0, 50).mapToObj(number -> "order " + number).toList();
        GooglePubsubComponent google = new GooglePubsubComponent();
        google.setEndpoint(clients.address());
        google.setAuthenticate(false);
        try (CamelContext camel = new DefaultCamelContext()) {
            camel.addComponent("google-pubsub", google);
            RouteBuilder.addRoutes(camel, routes -> routes.from("google-pubsub:shop:" + id)
                    .process(exchange -> received.add(exchange.getMessage().getBody(String.class))));
            camel.start();
            var template = camel.createProducerTemplate();

            sent.forEach(order -> template.sendBody("google-pubsub:shop:" + id, order));

            serai.eventually(() -> assertThat(received).containsExactlyInAnyOrderElementsOf(sent));
        }
    }

    @Test
    void aPushArrivesAndItsKeyIsPublished() throws Exception {
        CompletableFuture<String> authorization = new CompletableFuture<>();
        HttpServer endpoint = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        endpoint.createContext("/", exchange -> {
            authorization.complete(exchange.getRequestHeaders().getFirst("Authorization"));
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        endpoint.start();
        try {
            subscriber.modifyPushConfig(ModifyPushConfigRequest.newBuilder()
                    .setSubscription(subscription)
                    .setPushConfig(PushConfig.newBuilder()
                            .setPushEndpoint(
                                    "http://127.0.0.1:" + endpoint.getAddress().getPort())
                            .setOidcToken(
                                    PushConfig.OidcToken.newBuilder().setServiceAccountEmail("push@shop.example")))
                    .build());
            publisher.publish(request("pushed".getBytes(UTF_8)));

            SignedJWT token = SignedJWT.parse(authorization.get().substring("Bearer ".length()));
            JWKSet keys = JWKSet.parse(clients.get("/.well-known/jwks.json").body());

            assertThat(token.verify(new RSASSAVerifier(
                            keys.getKeyByKeyId(token.getHeader().getKeyID()).toRSAKey())))
                    .isTrue();
        } finally {
            endpoint.stop(0);
        }
    }

    @Test
    void aWebPageFromElsewhereIsForbidden() throws Exception {
        HttpResponse<String> crossSite = clients.send("DELETE", "/v1/" + topic, "", "Origin", "https://shop.example");

        assertThat(crossSite.statusCode()).isEqualTo(403);
        assertThat(clients.rawGet("/v1/" + topic, "rebound.example")).contains("403 Forbidden");
        assertThat(clients.rawGet("/v1/" + topic, "localhost")).contains("200 OK", topic);
    }

    @Test
    void aResourcesNameMakesNoHttpMeter() throws Exception {
        clients.get("/v1/" + topic);

        assertThat(clients.get("/q/metrics").body().lines().filter(line -> line.startsWith("http_")))
                .isNotEmpty()
                .noneMatch(line -> line.contains(id));
    }

    private ReceivedMessage pull() {
        return subscriber
                .pull(PullRequest.newBuilder()
                        .setSubscription(subscription)
                        .setMaxMessages(1)
                        .build())
                .getReceivedMessages(0);
    }

    private PublishRequest request(byte[] data) {
        return PublishRequest.newBuilder()
                .setTopic(topic)
                .addMessages(PubsubMessage.newBuilder().setData(ByteString.copyFrom(data)))
                .build();
    }

    private static void create(Channel channel, String id) {
        Topic created = PublisherGrpc.newBlockingStub(channel)
                .createTopic(
                        Topic.newBuilder().setName("projects/shop/topics/" + id).build());
        SubscriberGrpc.newBlockingStub(channel)
                .createSubscription(Subscription.newBuilder()
                        .setName("projects/shop/subscriptions/" + id)
                        .setTopic(created.getName())
                        .setAckDeadlineSeconds(600)
                        .build());
    }

    private static BlockingClientCall<StreamingPullRequest, StreamingPullResponse> stream(
            Channel channel, String subscription) throws Exception {
        var stream = ClientCalls.blockingBidiStreamingCall(
                channel, SubscriberGrpc.getStreamingPullMethod(), CallOptions.DEFAULT);
        stream.write(StreamingPullRequest.newBuilder()
                .setSubscription(subscription)
                .setStreamAckDeadlineSeconds(600)
                .setProtocolVersion(1)
                .build());
        return stream;
    }
}
