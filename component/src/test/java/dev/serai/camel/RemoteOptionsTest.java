package dev.serai.camel;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import com.google.common.reflect.Reflection;
import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.camel.testing.RouteTestSupport;
import dev.serai.server.api.Access;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.grpc.GrpcServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The component opens a remote broker itself, with credentials that may do as little as production's often may. */
class RemoteOptionsTest extends RouteTestSupport {

    private static final String TOKEN = "let-me-in-please";

    private final Set<String> calls = ConcurrentHashMap.newKeySet();
    private volatile boolean mayRead = true;
    private GrpcServer server;

    @TempDir
    Path data;

    @BeforeEach
    void serve() {
        Broker guarded = Reflection.newProxy(Broker.class, (proxy, method, arguments) -> {
            calls.add(method.getName());
            return !mayRead && method.getName().matches("(get|list).*")
                    ? failedFuture(new BrokerException(Code.PERMISSION_DENIED, "User not authorized."))
                    : method.invoke(broker, arguments);
        });
        server = GrpcServer.start(guarded, Access.of("127.0.0.1", TOKEN, false, List.of()), 0, ServerTimeouts.DEFAULT);
        component().setBrokerInstance(null);
        component().setBroker("grpc://127.0.0.1:" + server.port());
        component().setToken(TOKEN);
        component().setDataDirectory(data.toString());
        component().setDeclare("false");
    }

    @AfterEach
    void stopServer() {
        giveUpOnShutdownAtOnce();
        release.countDown();
        camel.stop();
        server.close();
    }

    private void provideWithDrain(String id, String deadLetterTopic) {
        subscribe(deadLetterTopic + "-drain", deadLetterTopic);
        Subscription settings = Subscription.newBuilder()
                .setName(subscription(id))
                .setTopic(topic("orders"))
                .setDeadLetterPolicy(DeadLetterPolicy.newBuilder().setDeadLetterTopic(topic(deadLetterTopic)))
                .build();
        Topology.empty()
                .withSubscription(settings, FieldMask.getDefaultInstance(), "the test")
                .applyTo(broker);
    }

    @ParameterizedTest
    @ValueSource(ints = {240, 242})
    void theDrainOfAVeryLongIdIsNamedAfterItsTopicWhetherOrNotThatCutsTheIdShort(int kept) throws Exception {
        String id = "b".repeat(242);
        String deadLetterTopic = id.substring(0, kept) + "-dead";
        provideWithDrain(id, deadLetterTopic);

        start(r -> r.from("pubsub:" + id + "?deadLetterUri=log:dead").log("order"));

        eventually(() -> status(deadLetterTopic + "-drain").subscribers() == 1);
    }

    @Test
    void publishesConsumesAndDrainsWithNoRightToReadOrCreate() throws Exception {
        provideWithDrain("billing", "billing-dead");
        mayRead = false;
        start(r -> {
            r.from(BILLING + "&deadLetterUri=direct:rejected").throwException(new IOException());
            r.from("direct:rejected").process(record);
        });

        template().sendBody("pubsub:orders", "order");

        assertThat(body(next())).isEqualTo("order");
        assertThat(calls).noneMatch(call -> call.matches("(create|update|list).*"));
        assertThat(data).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({
        "true, filter=attributes:a, but the URI pubsub:billing expects filter 'attributes:a'",
        "true, deadLetterUri=log:dead, has no deadLetterPolicy",
        "false, deadLetterOn=java.io.IOException, deadLetterOn must find the dead-letter topic"
    })
    void whatTheSubscriptionCannotHonourStopsTheStart(boolean mayRead, String option, String explanation) {
        subscribe("billing", "orders");
        this.mayRead = mayRead;

        assertThat(refusal(() -> start(r -> r.from(BILLING + "&" + option).log("order"))))
                .contains(explanation);
    }

    @Test
    void aDataDirectoryThatCannotBeUsedStopsTheStartOfAConsumerThatNeedsIt() throws IOException {
        subscribe("billing", "orders");
        Files.createFile(Files.createDirectory(data.resolve("remote")).resolve("127.0.0.1_" + server.port()));

        assertThat(refusal(
                        () -> start(r -> r.from(BILLING + "&deduplicate=true").log("order"))))
                .contains("is a file");
    }

    @Test
    void refusesToServeWhatItIsItselfAClientOf() {
        component().setListen("127.0.0.1:0");

        assertThat(refusal(camel::start)).contains("listen cannot serve a remote broker");
    }

    @Test
    void prefetchesModestly() throws Exception {
        subscribe("billing", "orders");
        publish(numbers(200));
        start(r -> r.from(BILLING).process(record).process(blockUntilReleased));

        next();

        assertThat(status("billing").inFlight()).isEqualTo(64);
    }

    @Test
    void aServerThatStaysDownStopsTheStart() throws IOException {
        // Nothing listens on this port, and no other test's server can take it while it is bound.
        try (Socket reserved = new Socket()) {
            reserved.bind(new InetSocketAddress(InetAddresses.forString("127.0.0.1"), 0));
            component().setBroker("grpc://127.0.0.1:" + reserved.getLocalPort() + "?timeout=200ms");

            assertThat(refusal(() -> start(r -> r.from(BILLING).log("order"))))
                    .contains(reserved.getLocalPort() + " is not available");
        }
    }
}
