package dev.serai.remote.admin;

import dev.serai.broker.internal.admin.AdminJson;
import dev.serai.broker.internal.admin.AdminMethod;
import dev.serai.remote.connection.ServerConnection;
import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Sends single calls of the Admin API, with no retry. Their futures complete on gRPC's threads. */
public final class AdminClient {

    private final ServerConnection connection;

    public AdminClient(ServerConnection connection) {
        this.connection = connection;
    }

    /** Calls a method. The timeout does not apply to one that {@linkplain AdminMethod#takesLong takes long}. */
    public <Q extends Record, R extends Record> CompletableFuture<R> send(
            AdminMethod<Q, R> method, Q request, Duration timeout) {
        return send(
                method,
                request,
                method.takesLong() ? CallOptions.DEFAULT : CallOptions.DEFAULT.withDeadlineAfter(timeout));
    }

    /** Calls a method, and waits for a server that is away for as long as a publish would. */
    <Q extends Record, R extends Record> CompletableFuture<R> sendWhenReachable(AdminMethod<Q, R> method, Q request) {
        return send(
                method,
                request,
                CallOptions.DEFAULT
                        .withWaitForReady()
                        .withDeadlineAfter(connection.address().timeout()));
    }

    private <Q extends Record, R extends Record> CompletableFuture<R> send(
            AdminMethod<Q, R> method, Q request, CallOptions options) {
        return connection
                .callOnce(
                        MethodDescriptor.newBuilder(JsonMarshaller.INSTANCE, JsonMarshaller.INSTANCE)
                                .setType(MethodDescriptor.MethodType.UNARY)
                                .setFullMethodName(method.fullName())
                                .build(),

                        // A quarantined record may be of any size.
                        options.withMaxInboundMessageSize(Integer.MAX_VALUE),
                        AdminJson.write(request))
                .thenApply(json -> AdminJson.readAnswer(json, method.answer()));
    }
}
