package dev.serai.camel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.Reflection;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.camel.testing.RouteTestSupport;
import dev.serai.server.grpc.GrpcServer;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.impl.health.DefaultHealthCheckRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ListenTest {

    @TempDir
    Path data;

    @Test
    void anotherApplicationPublishesToARouteUntilTheContextStops() throws Exception {
        CompletableFuture<String> received = new CompletableFuture<>();
        PubsubComponent pubsub = listening("127.0.0.1:0");
        pubsub.setToken("open-sesame");
        int port;
        HealthCheckRegistry checks = new DefaultHealthCheckRegistry();
        try (CamelContext camel = new DefaultCamelContext()) {
            checks.setCamelContext(camel);
            camel.getCamelContextExtension().addContextPlugin(HealthCheckRegistry.class, checks);
            camel.addComponent("pubsub", pubsub);
            RouteBuilder.addRoutes(camel, routes -> routes.from("pubsub:billing?topic=orders")
                    .process(exchange -> received.complete(exchange.getMessage().getBody(String.class))));
            camel.start();
            port = pubsub.activeServer().port();

            assertThatThrownBy(() -> send(clientOf(port, "a-wrong-guess"), "A-0"))
                    .hasStackTraceContaining("not this server's");
            send(clientOf(port, "open-sesame"), "A-1");

            assertThat(received.get()).isEqualTo("A-1");
            assertThat(pubsub.activeServer().jwks()).contains("\"keys\"");
            assertThat(checks.getCheck("pubsub-server:" + port)
                            .orElseThrow()
                            .call()
                            .getState())
                    .isEqualTo(HealthCheck.State.UP);
        }
        assertThat(checks.getCheck("pubsub-server:" + port)).isEmpty();
        assertThatThrownBy(() -> new Socket(InetAddress.getLoopbackAddress(), port).close())
                .isInstanceOf(ConnectException.class);
    }

    @Test
    void theServersHealthCheckIsDownFromTheDeathOfAThreadUntilARestart() throws Exception {
        AtomicBoolean failing = new AtomicBoolean(true);
        HealthCheckRegistry checks = new DefaultHealthCheckRegistry();
        try (Broker real = Brokers.open("memory:");
                CamelContext camel = new DefaultCamelContext()) {
            PubsubComponent pubsub = new PubsubComponent();
            pubsub.setListen("127.0.0.1:0");
            pubsub.setBrokerInstance(Reflection.newProxy(Broker.class, (proxy, method, arguments) -> {
                if (Thread.currentThread().getName().equals("serai-push") && failing.getAndSet(false)) {
                    throw new OutOfMemoryError("no room");
                }
                return method.invoke(real, arguments);
            }));
            checks.setCamelContext(camel);
            camel.getCamelContextExtension().addContextPlugin(HealthCheckRegistry.class, checks);
            camel.addComponent("pubsub", pubsub);
            camel.start();
            Supplier<HealthCheck.Result> health = () -> checks.getCheck(
                            "pubsub-server:" + pubsub.activeServer().port())
                    .orElseThrow()
                    .call();

            // Push delivery reads the settings of each new subscription.
            RouteBuilder.addRoutes(
                    camel, routes -> routes.from("pubsub:billing?topic=orders").log("read"));

            RouteTestSupport.eventually(() -> health.get().getState() == HealthCheck.State.DOWN);
            assertThat(health.get().getMessage().orElseThrow()).contains("Push delivery is down", "no room");

            pubsub.stop();
            pubsub.start();

            assertThat(health.get().getState()).isEqualTo(HealthCheck.State.UP);
        }
    }

    @Test
    void thePortOpensOnlyOnceTemplatedRoutesHaveTheirSubscriptions() throws Exception {
        PubsubComponent pubsub = listening("127.0.0.1:0");
        try (CamelContext camel = new DefaultCamelContext()) {
            camel.addComponent("pubsub", pubsub);
            RouteBuilder.addRoutes(camel, routes -> routes.routeTemplate("reader")
                    .templateParameter("name")
                    .from("pubsub:{{name}}?topic=orders")
                    .log("read"));
            camel.addRouteFromTemplate("billing", "reader", Map.<String, Object>of("name", "billing"));
            pubsub.start();
            assertThatThrownBy(pubsub::activeServer).isInstanceOf(IllegalStateException.class);

            camel.start();

            assertThat(pubsub.activeServer().port()).isPositive();
            assertThat(pubsub.activeBroker()
                            .getSubscription("projects/local/subscriptions/billing")
                            .get()
                            .getTopic())
                    .endsWith("/orders");
        }
    }

    @Test
    void aRemoteBrokerIsNotServedOn() throws Exception {
        try (Broker elsewhere = Brokers.open("memory:");
                GrpcServer server = GrpcServer.start(elsewhere, "127.0.0.1", 0)) {
            PubsubComponent pubsub = clientOf(server.port(), null);
            pubsub.setListen("127.0.0.1:0");

            assertThatThrownBy(() -> send(pubsub, "A-1"))
                    .hasStackTraceContaining("listen cannot serve a remote broker");
        }
    }

    @ParameterizedTest
    @CsvSource({"0.0.0.0:0, allowAnonymous", "8085, HOST:PORT", ":8085, HOST:PORT", "localhost:70000, out of range"})
    void aWrongAddressStopsTheStart(String address, String hint) {
        assertThatThrownBy(() -> send(listening(address), "A-1")).hasStackTraceContaining(hint);
    }

    private PubsubComponent clientOf(int port, String token) {
        PubsubComponent pubsub = new PubsubComponent();
        pubsub.setBroker("grpc://127.0.0.1:" + port);
        pubsub.setToken(token);
        pubsub.setDataDirectory(data.toString());
        return pubsub;
    }

    private static PubsubComponent listening(String address) {
        PubsubComponent pubsub = new PubsubComponent();
        pubsub.setBroker("memory:");
        pubsub.setListen(address);
        return pubsub;
    }

    private static void send(PubsubComponent pubsub, String order) throws Exception {
        try (CamelContext camel = new DefaultCamelContext()) {
            camel.addComponent("pubsub", pubsub);
            camel.start();
            camel.createProducerTemplate().sendBody("pubsub:orders", order);
        }
    }
}
