package dev.serai.server.push;

import static dev.serai.broker.BrokerException.await;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import com.google.common.reflect.Reflection;
import com.google.gson.JsonParser;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.Finding;
import dev.serai.server.api.CallContext;
import dev.serai.server.transport.Request;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hc.client5.http.SystemDefaultDnsResolver;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PushServiceTest extends PushFixture {

    @Test
    void anOrderedMessageIsRetriedInItsEnvelopeBeforeTheNextOfItsKey() {
        create(hook(to("/in?a=b%20c")).setEnableMessageOrdering(true));
        String id = publish(message("hi").setOrderingKey("k").putAttributes("zone", "\"é\""));
        publish(message("second").setOrderingKey("k"));

        Request first = next();
        first.answer(500);
        Request retry = nextInTime();

        assertThat(first.exchange().getRequestURI()).hasToString("/in?a=b%20c");
        assertThat(first.headers().get("Content-Type")).containsExactly("application/json");
        assertThat(first.json().get("deliveryAttempt").getAsInt()).isEqualTo(1);
        assertThat(retry.json()).isEqualTo(JsonParser.parseString("""
                {"message": {"data": "aGk=", "attributes": {"zone": "\\"é\\""}, "orderingKey": "k",
                  "messageId": "ID", "message_id": "ID",
                  "publishTime": "2026-03-04T05:06:07.890Z", "publish_time": "2026-03-04T05:06:07.890Z"},
                 "subscription": "projects/shop/subscriptions/hook", "deliveryAttempt": 2}""".replace("ID", id)));
        assertThat(status().inFlight()).isEqualTo(1);
        retry.answer(204);
        assertThat(next().data()).isEqualTo("second");
    }

    @Test
    void versionV1beta1GetsTheEventOfThatApi() {
        create(hook(to("/").putAttributes("x-goog-version", "v1beta1")));
        String id = publish(message("hi").setOrderingKey("k").putAttributes("zone", "eu"));

        assertThat(next().json()).isEqualTo(JsonParser.parseString("""
                {"message": {"data": "aGk=", "label": [{"key": "zone", "strValue": "eu"}],
                  "messageId": "ID", "publishTime": "1772600767890"},
                 "subscription": "/subscriptions/shop/hook"}""".replace("ID", id)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"v1", "v1beta2"})
    void theLaterVersionsGetTheSameEnvelope(String version) {
        create(hook(to("/").putAttributes("x-goog-version", version)));
        publish(message("hi").putAttributes("zone", "eu"));

        assertThat(next().json().getAsJsonObject("message").keySet()).contains("attributes", "publish_time");
    }

    @Test
    void aPushWaitsForTheAnswerToItsPublish() {
        create(hook(to("/")));
        CompletableFuture<Boolean> publishing = new CompletableFuture<>();
        pendingPublishes.add(ORDERS, CallContext.ofRest(publishing));
        // Pending answers go by the system's clock, and the fixture's is far behind that.
        clock.advance(Duration.between(START, Instant.now().plusSeconds(1)));
        publish(message("order"));
        eventually(() -> status().inFlight() == 1);
        // A message on another topic comes later, and overtakes it.
        create(hook(to("/")).setName(HOOK + "-other").setTopic(DEAD).clearDeadLetterPolicy());
        await(broker.publish(DEAD, List.of(message("other").build())));

        assertThat(next().data()).isEqualTo("other");
        publishing.complete(true);
        assertThat(next().data()).isEqualTo("order");
    }

    @Test
    void aPausedSubscriptionPushesNothingUntilItIsResumed() {
        create(hook(to("/")));
        await(broker.admin().pause(HOOK));
        publish(message("hi"));
        eventually(() -> status().subscribers() == 1);
        assertThat(status().inFlight()).isZero();

        await(broker.admin().resume(HOOK));

        assertThat(next().json().get("deliveryAttempt").getAsInt()).isOne();
    }

    @Test
    void whyTellsWhatTheEndpointAnswers() {
        create(hook(to("/in?key=hunter2")));
        publish(message("hi"));
        next().answer(503);
        eventually(() -> await(broker.admin().why(HOOK)).activity().nacked() == 1);

        Finding verdict = await(broker.admin().why(HOOK)).verdict();

        assertThat(verdict.cause()).isEqualTo(Finding.Cause.PUSH_FAILING);
        assertThat(verdict.summary()).contains("answered 503").doesNotContain("hunter2");
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 201, 202, 204})
    void theseStatusesAck(int status) {
        create(hook(to("")).clearDeadLetterPolicy());
        publish(message("hi"));

        Request request = next();
        request.answer(status);

        awaitDrained();
        assertThat(request.json().keySet()).containsExactly("message", "subscription");
    }

    @Test
    void anyOtherStatusUsesAnAttemptAndARedirectIsNotFollowed() throws InterruptedException {
        create(Subscription.newBuilder().setName(HOOK + "-dead").setTopic(DEAD));
        create(hook(to("/in?key=hunter2")));
        publish(message("hi"));

        for (int status : List.of(203, 307, 401, 429, 503)) {
            Request request = nextInTime();
            assertThat(request.exchange().getRequestURI()).hasPath("/in");
            request.exchange().getResponseHeaders().add("Location", url("/elsewhere"));
            request.answer(status);
        }

        assertThat(pullOne(HOOK + "-dead").getAttributesMap())
                .containsEntry(DeadLetterAttributes.DELIVERY_COUNT, "5")
                .containsEntry(DeadLetterAttributes.ERROR_MESSAGE, "The push endpoint answered 503.");
        assertThat(clock.elapsedMillis()).isGreaterThanOrEqualTo(100 + 200 + 400 + 800);
    }

    @Test
    void requestsAreCountedByTheirResponseForAsLongAsTheSubscriptionPushes() {
        create(hook(to("/")));
        publish(message("order"));

        List.of(503, 500, 404, 302, 204).forEach(status -> nextInTime().answer(status));
        awaitDrained();

        assertThat(push.requestCounts().get(HOOK))
                .containsOnly(
                        entry("ack", 1L),
                        entry("remote_server_4xx", 1L),
                        entry("remote_server_5xx", 2L),
                        entry("other_status", 1L),
                        entry("no_answer", 0L),
                        entry("unreachable", 0L));
        await(broker.deleteSubscription(HOOK));
        eventually(() -> push.requestCounts().isEmpty());
    }

    @Test
    void unwrappedMetadataBecomesHeadersOnlyWhereThatIsSafe() {
        create(hook(to("/").setNoWrapper(PushConfig.NoWrapper.newBuilder().setWriteMetadata(true))));
        String id = publish(message("raw")
                .setOrderingKey("k")
                .putAttributes("Content-Type", "text/csv")
                .putAttributes("zone", "eu")
                .putAttributes("split", "a\r\nInjected: 1")
                .putAttributes("bad name", "1")
                .putAttributes("Content-Length", "1")
                .putAttributes("authorization", "Bearer forged")
                .putAttributes("X_Forwarded_For", "10.0.0.1")
                .putAttributes("x-goog-pubsub-message-id", "forged"));

        Request request = next();

        assertThat(request.body()).isEqualTo("raw");
        assertThat(request.headers())
                .containsEntry("Content-type", List.of("text/csv"))
                .containsEntry("Zone", List.of("eu"))
                .containsEntry("X-goog-pubsub-message-id", List.of(id))
                .containsEntry("X-goog-pubsub-subscription-name", List.of(HOOK))
                .containsEntry("X-goog-pubsub-publish-time", List.of(START.toString()))
                .containsEntry("X-goog-pubsub-ordering-key", List.of("k"))
                .containsEntry("X-goog-pubsub-delivery-attempt", List.of("1"))
                .doesNotContainKeys("Split", "Injected", "Authorization", "X_forwarded_for");
    }

    @Test
    void aBareBodyHasNoMetadataAndCredentialsInTheUrlBecomeBasicAuthentication() {
        create(hook(PushConfig.newBuilder()
                .setPushEndpoint(url("/").replace("//", "//me:a+%40@"))
                .setNoWrapper(PushConfig.NoWrapper.getDefaultInstance())));
        publish(message("").putAttributes("zone", "eu"));

        Request request = next();

        assertThat(request.body()).isEmpty();
        assertThat(request.headers())
                .containsEntry("Authorization", List.of("Basic bWU6YStA"))
                .doesNotContainKeys("Zone", "Content-type", "X-goog-pubsub-message-id");
    }

    @Test
    void theWindowStartsSmallDoublesOnSuccessAndHalvesOnFailure() {
        create(hook(to("/")));
        publishMany(100);

        next(4).forEach(request -> request.answer(204));
        next(8).forEach(request -> request.answer(204));
        next(16).forEach(request -> request.answer(500));

        eventually(() -> status().inFlight() == 0);
        assertThat(requests).isEmpty();
        clock.advance(Duration.ofMillis(100));
        next(8);
    }

    @Test
    void aRequestThatOutlastsTheAckDeadlineIsCutOffAndRetried() throws IOException {
        try (ServerSocket silent = rawEndpoint();
                Socket first = accept(silent)) {
            clock.advance(Duration.ofMinutes(10));

            assertThat(drain(first)).isTrue();
            pointAt(to("/"));
            assertThat(next().json().get("deliveryAttempt").getAsInt()).isEqualTo(2);
        }
    }

    @Test
    void anEndpointThatStopsReadingIsCutOffLongBeforeTheAckDeadline() throws IOException {
        try (ServerSocket deaf = new ServerSocket()) {
            deaf.setReceiveBufferSize(4 << 10);
            deaf.bind(new InetSocketAddress(LOOPBACK, 0));
            create(hook(PushConfig.newBuilder().setPushEndpoint("http://127.0.0.1:" + deaf.getLocalPort())));
            String data = "0123456789".repeat(999_999) + "x";
            publish(message(data));
            try (Socket connection = deaf.accept()) {
                connection.getInputStream().skipNBytes(10_000);

                eventually(() -> {
                    clock.advance(Duration.ofSeconds(clock.elapsedMillis() < 500_000 ? 1 : 0));
                    return push.requestCounts().get(HOOK).get("no_answer") == 1;
                });

                pointAt(to("/"));
                assertThat(nextInTime().data().equals(data)).isTrue();
            }
        }
    }

    @Test
    void processingAcksAtOnce() throws IOException {
        try (ServerSocket endpoint = rawEndpoint();
                Socket connection = accept(endpoint)) {
            connection.getOutputStream().write("HTTP/1.1 102 Processing\r\n\r\n".getBytes(US_ASCII));
            awaitDrained();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.1 200 OK\r\nEndless: "})
    void anEndlessAnswerIsCutOff(String start) throws IOException {
        try (ServerSocket endpoint = rawEndpoint();
                Socket connection = accept(endpoint)) {
            OutputStream out = connection.getOutputStream();
            out.write(start.getBytes(US_ASCII));
            byte[] filler = "x".repeat(1 << 16).getBytes(US_ASCII);

            assertThatThrownBy(() -> {
                        for (int i = 0; i < 4_096; i++) {
                            out.write(filler);
                        }
                    })
                    .isInstanceOf(IOException.class);
            eventually(() -> status().inFlight() == 0);
            assertThat(status().backlogMessages()).isEqualTo(start.endsWith("\n") ? 0 : 1);
        }
    }

    @Test
    void anEndpointThatRefusesConnectionsUsesNoAttempts() throws IOException {
        AtomicInteger tries = new AtomicInteger();
        restartWith(host -> tries.incrementAndGet());
        int port = server.getAddress().getPort();
        create(hook(PushConfig.newBuilder().setPushEndpoint("http://order_service:" + port)));
        server.stop(0);
        publish(message("hi"));

        inTime(() -> tries.get() == 6);
        listen(port);

        Request request = nextInTime();
        assertThat(request.json().get("deliveryAttempt").getAsInt()).isEqualTo(1);
        assertThat(request.headers().getFirst("Host")).isEqualTo("order_service:" + port);
    }

    @Test
    void aFailedHandshakeSendsNothingAndUsesNoAttempt() throws IOException {
        try (ServerSocket plain = new ServerSocket(0, 1, LOOPBACK)) {
            plain.setSoTimeout(30_000);
            create(hook(PushConfig.newBuilder().setPushEndpoint("https://127.0.0.1:" + plain.getLocalPort())));
            publish(message("hi"));
            try (Socket connection = plain.accept()) {
                assertThat(connection.getInputStream().read())
                        .as("a TLS handshake record")
                        .isEqualTo(22);
            }
        }
        eventually(() -> status().inFlight() == 0);

        pointAt(to("/"));

        assertThat(next().json().get("deliveryAttempt").getAsInt()).isEqualTo(1);
    }

    @Test
    void aStuckEndpointOrLookUpDelaysNoOther() {
        CompletableFuture<Void> lookUp = new CompletableFuture<>();
        restartWith(host -> {
            if (host.equals("stuck")) {
                lookUp.join();
                throw new UnknownHostException(host);
            }
        });
        create(hook(to("/slow")).setName(HOOK + "-slow"));
        create(hook(PushConfig.newBuilder().setPushEndpoint("http://stuck")).setName(HOOK + "-stuck"));
        create(hook(to("/quick")));
        publishMany(50);

        for (int i = 0; i < 54; i++) {
            Request request = next();
            if (request.exchange().getRequestURI().getPath().equals("/quick")) {
                request.answer(204);
            }
        }

        awaitDrained();
        lookUp.complete(null);
    }

    @Test
    void followsASubscriptionFromPullToPushAndBackAndThroughItsDeletion() throws InterruptedException {
        create(hook(PushConfig.newBuilder()));
        publish(message("pushed"));
        pointAt(to("/"));
        next().answer(204);
        awaitDrained();

        pointAt(PushConfig.newBuilder());
        publish(message("pulled"));
        assertThat(pullOne(HOOK).getData().toStringUtf8()).isEqualTo("pulled");

        for (String path : List.of("/first", "/second")) {
            await(broker.deleteSubscription(HOOK));
            create(hook(to(path)));
            publish(message("again"));
            assertThat(nextInTime().exchange().getRequestURI()).hasPath(path);
        }
    }

    @Test
    void closingWaitsForAnAnswerAndHandsBackWhatGetsNone() {
        create(hook(to("/")));
        publish(message("unanswered"));
        next();
        restartWith(host -> {});
        Request again = next();
        assertThat(again.json().get("deliveryAttempt").getAsInt()).isEqualTo(1);

        CompletableFuture<Void> closed = CompletableFuture.runAsync(() -> push.close(Duration.ofMinutes(1)));
        again.answer(204);
        closed.join();

        assertThat(status().backlogMessages()).isZero();
    }

    private interface LookUp {
        void of(String host) throws UnknownHostException;
    }

    /** Every name is then the loopback address. */
    private void restartWith(LookUp lookUp) {
        push.close(Duration.ZERO);
        push = PushService.start(broker, options, pendingPublishes, new SystemDefaultDnsResolver() {
            @Override
            public InetAddress[] resolve(String host) throws UnknownHostException {
                lookUp.of(host);
                return new InetAddress[] {LOOPBACK};
            }
        });
    }

    private void pointAt(PushConfig.Builder config) {
        await(broker.updateSubscription(hook(config).build(), FieldMaskUtil.fromString("push_config")));
    }

    private PubsubMessage pullOne(String subscription) throws InterruptedException {
        try (Subscriber subscriber = await(broker.subscribe(subscription, SubscriberOptions.DEFAULTS))) {
            return subscriber.receive(1, Duration.ofSeconds(30)).get(0).message();
        }
    }

    /** A socket to which one message is on its way. */
    private ServerSocket rawEndpoint() throws IOException {
        ServerSocket socket = new ServerSocket(0, 1, LOOPBACK);
        socket.setSoTimeout(30_000);
        create(hook(PushConfig.newBuilder().setPushEndpoint("http://127.0.0.1:" + socket.getLocalPort())));
        publish(message("hi"));
        return socket;
    }

    private static Socket accept(ServerSocket socket) throws IOException {
        Socket connection = socket.accept();
        connection.setSoTimeout(30_000);
        assertThat(connection.getInputStream().read()).isEqualTo('P');
        return connection;
    }

    /** Tells that the other side has closed the connection, or reset it. */
    private static boolean drain(Socket connection) throws IOException {
        try {
            connection.getInputStream().readAllBytes();
            return connection.getInputStream().read() < 0;
        } catch (SocketException reset) {
            return true;
        }
    }

    @Test
    void anErrorOnItsThreadStopsPushingAndSaysWhy() {
        push.close(Duration.ZERO);
        AtomicBoolean failing = new AtomicBoolean();
        Broker faulty = Reflection.newProxy(Broker.class, (proxy, method, arguments) -> {
            if (failing.get()) {
                throw new OutOfMemoryError("no room");
            }
            return method.invoke(broker, arguments);
        });
        push = PushService.start(faulty, options, pendingPublishes);
        create(hook(to("/")));
        publish(message("open"));
        next();
        assertThat(push.failure()).isNull();

        failing.set(true);
        create(hook(to("/")).setName(HOOK + "2"));

        Awaitility.await()
                .dontCatchUncaughtExceptions()
                .atMost(Duration.ofSeconds(30))
                .until(() -> status().inFlight() == 0);
        assertThat(push.failure()).hasMessageContainingAll("Push delivery is down", "no room");
        assertThat(status().backlogMessages()).isOne();
    }
}
