package dev.serai.remote;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.AttachedBridge;
import dev.serai.broker.admin.BridgeReport;
import dev.serai.broker.admin.Overview;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.admin.QuarantinedRecord;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.admin.SubscriptionReport;
import dev.serai.broker.internal.admin.AdminJson;
import dev.serai.broker.internal.admin.AdminMethod;
import dev.serai.remote.admin.JsonMarshaller;
import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Another Serai's Admin. Its calls are not retried, since a redrive that ran twice would report the second run. The
 * bridges of this process are unknown to that server, so they are added here.
 */
final class RemoteAdmin implements Admin {

    private final Connection connection;
    private final Function<String, CompletableFuture<?>> caughtUp;
    private final Map<String, AttachedBridge> bridges = new ConcurrentHashMap<>();

    /** {@code caughtUp} waits until the server has heard how a subscription's deliveries were settled. */
    RemoteAdmin(Connection connection, Function<String, CompletableFuture<?>> caughtUp) {
        this.connection = connection;
        this.caughtUp = caughtUp;
    }

    @Override
    public CompletableFuture<Overview> overview(String project) {
        return connection.answer(() ->
                call(AdminMethod.OVERVIEW, new AdminMethod.Project(project)).thenApply(this::withOwnBridges));
    }

    @Override
    public CompletableFuture<SubscriptionReport> why(String subscription) {
        return connection.answer(() -> callAbout(subscription, AdminMethod.WHY, new AdminMethod.Why(subscription)));
    }

    @Override
    public CompletableFuture<List<PeekedMessage>> peek(String subscription, int max) {
        return connection.answer(
                () -> callAbout(subscription, AdminMethod.PEEK, new AdminMethod.Peek(subscription, max))
                        .thenApply(AdminMethod.Messages::messages));
    }

    @Override
    public CompletableFuture<Redrive.Result> redrive(Redrive request) {
        return connection.answer(() -> callAbout(request.subscription(), AdminMethod.REDRIVE, request));
    }

    @Override
    public CompletableFuture<Void> deadLetter(String subscription, String messageId) {
        return connection.confirm(() ->
                callAbout(subscription, AdminMethod.DEAD_LETTER, new AdminMethod.DeadLetter(subscription, messageId)));
    }

    @Override
    public CompletableFuture<Void> backup(String directory) {
        return connection.confirm(() -> call(AdminMethod.BACKUP, new AdminMethod.Backup(directory)));
    }

    @Override
    public CompletableFuture<List<QuarantinedRecord>> quarantine(String bridge, String after, int max) {
        AttachedBridge own = bridges.get(bridge);
        return connection.answer(() -> own != null
                ? CompletableFuture.supplyAsync(() -> own.quarantine(after, max), connection.callbacks)
                : call(AdminMethod.QUARANTINE, new AdminMethod.Quarantine(bridge, after, max))
                        .thenApply(AdminMethod.Records::records));
    }

    @Override
    public List<BridgeReport> attachedBridges() {
        return bridges.values().stream()
                .map(AttachedBridge::report)
                .sorted(Comparator.comparing(BridgeReport::name))
                .toList();
    }

    @Override
    public Attachment attach(AttachedBridge bridge) {
        String name = bridge.report().name();
        bridges.put(name, bridge);
        return () -> bridges.remove(name, bridge);
    }

    private Overview withOwnBridges(Overview served) {
        List<BridgeReport> all = Stream.concat(served.bridges().stream(), attachedBridges().stream())
                .sorted(Comparator.comparing(BridgeReport::name))
                .toList();
        return new Overview(served.health(), served.disk(), served.topics(), served.subscriptions(), all);
    }

    private <Q extends Record, R extends Record> CompletableFuture<R> callAbout(
            String subscription, AdminMethod<Q, R> method, Q request) {
        return caughtUp.apply(subscription).thenCompose(done -> call(method, request));
    }

    private <Q extends Record, R extends Record> CompletableFuture<R> call(AdminMethod<Q, R> method, Q request) {
        if (connection.address.isGoogle()) {
            return failedFuture(notSerai());
        }
        // A Serai may refuse one method as unimplemented, but it always says who it is.
        return send(method, request)
                .exceptionallyCompose(failure -> isUnimplemented(failure)
                        ? send(AdminMethod.SERVER, new AdminMethod.Nothing())
                                .handle((server, again) ->
                                        again != null && isUnimplemented(again) ? notSerai() : failure)
                                .thenCompose(CompletableFuture::failedFuture)
                        : failedFuture(failure));
    }

    private <Q extends Record, R extends Record> CompletableFuture<R> send(AdminMethod<Q, R> method, Q request) {
        // A quarantined record may be of any size.
        CallOptions options = CallOptions.DEFAULT.withMaxInboundMessageSize(Integer.MAX_VALUE);
        return connection
                .callOnce(
                        MethodDescriptor.newBuilder(JsonMarshaller.INSTANCE, JsonMarshaller.INSTANCE)
                                .setType(MethodDescriptor.MethodType.UNARY)
                                .setFullMethodName(method.fullName())
                                .build(),
                        method.takesLong() ? options : options.withDeadlineAfter(connection.address.timeout()),
                        AdminJson.write(request))
                .thenApply(json -> AdminJson.readAnswer(json, method.answer()));
    }

    private boolean isUnimplemented(Throwable failure) {
        return Failures.of(connection.address, failure).code() == Code.UNIMPLEMENTED;
    }

    private BrokerException notSerai() {
        return new BrokerException(
                Code.UNIMPLEMENTED,
                "The broker at " + connection.address + " has no Admin API: status, why, peek, redrive and backup are"
                        + " Serai's own.");
    }
}
