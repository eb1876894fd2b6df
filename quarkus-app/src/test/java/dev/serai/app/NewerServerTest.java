package dev.serai.app;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.net.InetAddresses;
import dev.serai.broker.internal.admin.AdminMethod;
import dev.serai.remote.admin.JsonMarshaller;
import io.grpc.InsecureServerCredentials;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.okhttp.OkHttpServerBuilder;
import io.grpc.stub.ServerCalls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The command line, against a server whose answers have fields and constants that it has never heard of. */
class NewerServerTest {

    private static final String REPORT = """
            {"settings":{"name":"projects/shop/subscriptions/billing","topic":"projects/shop/topics/orders",\
            "state":"HIBERNATING"},"status":{"backlogMessages":0},"mood":"grim","findings":[\
            {"cause":"QUOTA_SPENT","severity":"STUCK","summary":"Its quota is spent.","nextStep":"Raise it."},\
            {"cause":"EMPTY","severity":"NOTICE","summary":"Nothing is waiting.","nextStep":""}]}""";

    private static final String OVERVIEW = """
            {"health":{"state":"READ_ONLY","detail":"It is read-only."},"topics":[],"subscriptions":[%s],\
            "bridges":[]}""".formatted(REPORT);

    private Server server;

    @BeforeEach
    void start() throws IOException {
        ServerServiceDefinition.Builder admin = ServerServiceDefinition.builder(AdminMethod.SERVICE);
        Map.of("server", "{\"project\":\"shop\"}", "why", REPORT, "overview", OVERVIEW)
                .forEach((method, answer) -> admin.addMethod(
                        MethodDescriptor.newBuilder(JsonMarshaller.INSTANCE, JsonMarshaller.INSTANCE)
                                .setType(MethodDescriptor.MethodType.UNARY)
                                .setFullMethodName(AdminMethod.SERVICE + "/" + method)
                                .build(),
                        ServerCalls.asyncUnaryCall((request, caller) -> {
                            caller.onNext(answer);
                            caller.onCompleted();
                        })));
        server = OkHttpServerBuilder.forPort(
                        new InetSocketAddress(InetAddresses.forString("127.0.0.1"), 0),
                        InsecureServerCredentials.create())
                .addService(admin.build())
                .build()
                .start();
    }

    @AfterEach
    void stop() {
        server.shutdownNow();
    }

    @Test
    void whatIsNewIsShownInTheServersWords() {
        assertThat(ok("why billing"))
                .isEqualTo("Stuck: Its quota is spent.\n    Raise it.\nWarning: Nothing is waiting.\n");
        assertThat(ok("status")).startsWith("It is read-only.\n").endsWith("stuck: Its quota is spent.\n");
    }

    @Test
    void jsonIsPassedOnWhole() {
        assertThat(ok("why billing --json")).isEqualTo(REPORT + "\n");
        assertThat(ok("status --json")).isEqualTo(OVERVIEW + "\n");
    }

    private String ok(String command) {
        return CommandResult.runAgainst(server.getPort(), command.split(" ", -1))
                .assertSuccess();
    }
}
