package dev.serai.server.push;

import static dev.serai.broker.BrokerException.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.ManualClock;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.server.api.PendingPublishes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A broker with the topic {@code orders} on a manual clock, and an endpoint whose answers the test gives. */
abstract class PushFixture {

    static final String ORDERS = "projects/shop/topics/orders";
    static final String DEAD = "projects/shop/topics/dead";
    static final String HOOK = "projects/shop/subscriptions/hook";
    static final InetAddress LOOPBACK = InetAddresses.forString("127.0.0.1");
    static final Instant START = Instant.parse("2026-03-04T05:06:07.890Z");

    /** A request that waits for its answer. */
    record Request(HttpExchange exchange, String body) {

        Headers headers() {
            return exchange.getRequestHeaders();
        }

        JsonObject json() {
            return JsonParser.parseString(body).getAsJsonObject();
        }

        String data() {
            String encoded = json().getAsJsonObject("message").get("data").getAsString();
            return new String(Base64.getDecoder().decode(encoded), UTF_8);
        }

        String token() {
            return headers().getFirst("Authorization").replace("Bearer ", "");
        }

        void answer(int status) {
            try (exchange) {
                exchange.sendResponseHeaders(status, -1);
            } catch (IOException e) {
                throw new AssertionError(e);
            }
        }
    }

    final ManualClock clock = new ManualClock(START);
    final PushOptions options = PushOptions.DEFAULTS.withClock(clock);
    final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();
    final Broker broker = Brokers.open("memory:", clock);
    final PendingPublishes pendingPublishes = new PendingPublishes(Duration.ofDays(1));
    HttpServer server;
    PushService push;

    @BeforeEach
    void start() throws IOException {
        await(broker.createTopic(Topic.newBuilder().setName(ORDERS).build()));
        await(broker.createTopic(Topic.newBuilder().setName(DEAD).build()));
        listen(0);
        push = PushService.start(broker, options, pendingPublishes);
    }

    @AfterEach
    void stop() {
        push.close(Duration.ZERO);
        broker.close();
        server.stop(0);
    }

    void listen(int port) throws IOException {
        server = HttpServer.create(new InetSocketAddress(LOOPBACK, port), 300);
        server.createContext(
                "/",
                exchange -> requests.add(new Request(
                        exchange, new String(exchange.getRequestBody().readAllBytes(), UTF_8))));
        server.start();
    }

    String url(String path) {
        return "http://127.0.0.1:" + server.getAddress().getPort() + path;
    }

    PushConfig.Builder to(String path) {
        return PushConfig.newBuilder().setPushEndpoint(url(path));
    }

    static PushConfig.OidcToken.Builder account() {
        return PushConfig.OidcToken.newBuilder().setServiceAccountEmail("pusher@example.com");
    }

    /** Its deadline is long, so that it does not pass while a test runs the clock through a pause. */
    static Subscription.Builder hook(PushConfig.Builder config) {
        return Subscription.newBuilder()
                .setName(HOOK)
                .setTopic(ORDERS)
                .setAckDeadlineSeconds(600)
                .setPushConfig(config)
                .setDeadLetterPolicy(DeadLetterPolicy.newBuilder().setDeadLetterTopic(DEAD));
    }

    void create(Subscription.Builder subscription) {
        await(broker.createSubscription(subscription.build()));
    }

    static PubsubMessage.Builder message(String text) {
        return PubsubMessage.newBuilder().setData(ByteString.copyFromUtf8(text));
    }

    String publish(PubsubMessage.Builder message) {
        return await(broker.publish(ORDERS, List.of(message.build()))).get(0);
    }

    void publishMany(int count) {
        await(broker.publish(
                ORDERS, Stream.generate(() -> message("m").build()).limit(count).toList()));
    }

    SubscriptionStatus status() {
        return await(broker.subscriptionStatus(HOOK));
    }

    /** The next request, with the clock standing still. */
    Request next() {
        eventually(() -> !requests.isEmpty());
        return requests.remove();
    }

    List<Request> next(int count) {
        eventually(() -> requests.size() >= count);
        List<Request> taken = new ArrayList<>();
        requests.drainTo(taken);
        assertThat(taken).hasSize(count);
        return taken;
    }

    /** The next request, with the clock running. */
    Request nextInTime() {
        inTime(() -> !requests.isEmpty());
        return requests.remove();
    }

    void inTime(Callable<Boolean> condition) {
        eventually(() -> {
            clock.advance(Duration.ofMillis(50));
            return condition.call();
        });
    }

    void awaitDrained() {
        eventually(() -> status().backlogMessages() == 0);
    }

    static void eventually(Callable<Boolean> condition) {
        Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(3))
                .until(condition);
    }
}
