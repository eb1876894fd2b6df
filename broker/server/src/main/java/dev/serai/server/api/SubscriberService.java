package dev.serai.server.api;

import static dev.serai.server.api.PubsubService.empty;

import com.google.protobuf.Any;
import com.google.protobuf.Empty;
import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.ListSnapshotsRequest;
import com.google.pubsub.v1.ListSnapshotsResponse;
import com.google.pubsub.v1.ListSubscriptionsRequest;
import com.google.pubsub.v1.ListSubscriptionsResponse;
import com.google.pubsub.v1.ModifyAckDeadlineRequest;
import com.google.pubsub.v1.ModifyPushConfigRequest;
import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.SeekResponse;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.UpdateSubscriptionRequest;
import com.google.rpc.Code;
import com.google.rpc.ErrorInfo;
import com.google.rpc.Status;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.ResourceRules;
import io.grpc.protobuf.StatusProto;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The gRPC service {@code google.pubsub.v1.Subscriber}. */
final class SubscriberService implements PubsubService {

    private final Broker broker;
    private final OpenPulls pulls;

    SubscriberService(Broker broker, OpenPulls pulls) {
        this.broker = broker;
        this.pulls = pulls;
    }

    @Override
    public List<UnaryMethod<?, ?>> unaryMethods() {
        return List.of(
                new UnaryMethod<>(
                        SubscriberGrpc.getPullMethod(),
                        (request, call) -> UnaryPull.start(broker, pulls, request, call)),
                new UnaryMethod<>(SubscriberGrpc.getAcknowledgeMethod(), this::acknowledge),
                new UnaryMethod<>(SubscriberGrpc.getModifyAckDeadlineMethod(), this::modifyAckDeadline),
                new UnaryMethod<>(SubscriberGrpc.getCreateSubscriptionMethod(), this::create),
                new UnaryMethod<>(
                        SubscriberGrpc.getGetSubscriptionMethod(),
                        request -> withOutputFields(broker.getSubscription(request.getSubscription()))),
                new UnaryMethod<>(SubscriberGrpc.getUpdateSubscriptionMethod(), this::update),
                new UnaryMethod<>(SubscriberGrpc.getModifyPushConfigMethod(), this::modifyPushConfig),
                new UnaryMethod<>(
                        SubscriberGrpc.getDeleteSubscriptionMethod(),
                        request -> empty(broker.deleteSubscription(request.getSubscription()))),
                new UnaryMethod<>(SubscriberGrpc.getListSubscriptionsMethod(), this::list),
                new UnaryMethod<>(SubscriberGrpc.getSeekMethod(), request -> broker.seek(request)
                        .thenApply(done -> SeekResponse.getDefaultInstance())),
                new UnaryMethod<>(SubscriberGrpc.getCreateSnapshotMethod(), this::createSnapshot),
                new UnaryMethod<>(SubscriberGrpc.getGetSnapshotMethod(), request -> broker.snapshots()
                        .get(request.getSnapshot())),
                new UnaryMethod<>(SubscriberGrpc.getUpdateSnapshotMethod(), request -> broker.snapshots()
                        .update(request.getSnapshot(), request.getUpdateMask())),
                new UnaryMethod<>(
                        SubscriberGrpc.getDeleteSnapshotMethod(),
                        request -> empty(broker.snapshots().delete(request.getSnapshot()))),
                new UnaryMethod<>(SubscriberGrpc.getListSnapshotsMethod(), this::listSnapshots));
    }

    private CompletableFuture<Empty> acknowledge(AcknowledgeRequest request) {
        Limits.checkAckRequest(request, request.getAckIdsCount());
        return broker.pulls()
                .acknowledge(request.getSubscription(), request.getAckIdsList())
                .thenApply(SubscriberService::failIfAny);
    }

    private CompletableFuture<Empty> modifyAckDeadline(ModifyAckDeadlineRequest request) {
        Limits.checkAckRequest(request, request.getAckIdsCount());
        Duration deadline = Duration.ofSeconds(request.getAckDeadlineSeconds());
        return broker.pulls()
                .modifyAckDeadline(request.getSubscription(), request.getAckIdsList(), deadline)
                .thenApply(SubscriberService::failIfAny);
    }

    /** Clients treat an id that the details do not list as a success, so every refused id is listed. */
    private static Empty failIfAny(Set<String> refusedAckIds) {
        if (refusedAckIds.isEmpty()) {
            return Empty.getDefaultInstance();
        }
        ErrorInfo.Builder errors =
                ErrorInfo.newBuilder().setReason("EXACTLY_ONCE_ACKID_FAILURE").setDomain("pubsub.googleapis.com");
        refusedAckIds.forEach(id -> errors.putMetadata(id, "PERMANENT_FAILURE_INVALID_ACK_ID"));
        throw StatusProto.toStatusRuntimeException(Status.newBuilder()
                .setCode(Code.INVALID_ARGUMENT_VALUE)
                .setMessage(refusedAckIds.size() + " of ack_ids had expired or were not valid; the rest took effect.")
                .addDetails(Any.pack(errors.build()))
                .build());
    }

    private CompletableFuture<Subscription> create(Subscription request) {
        Subscription.Builder settings = OutputOnlyFields.without(request).toBuilder();
        if (request.getName().isEmpty()) {
            Names.checkTopic(request.getTopic());
            settings.setName(ProjectNames.generateName(request.getTopic(), "subscription"));
        }
        return withOutputFields(broker.createSubscription(settings.build()));
    }

    private CompletableFuture<Subscription> update(UpdateSubscriptionRequest request) {
        Subscription patch = OutputOnlyFields.without(request.getSubscription());
        FieldMask mask = request.getUpdateMask();
        return withOutputFields(broker.getSubscription(patch.getName())
                .thenCompose(current -> broker.updateSubscription(
                        echoesDefaultRetention(current, patch, mask)
                                ? patch.toBuilder()
                                        .clearMessageRetentionDuration()
                                        .build()
                                : patch,
                        mask)));
    }

    /**
     * Whether an update only sends back the default retention that a read showed. Storing that as a setting would make
     * dead letters expire, which by default they never do.
     */
    private static boolean echoesDefaultRetention(Subscription current, Subscription patch, FieldMask mask) {
        return mask.getPathsCount() > 1
                && !current.hasMessageRetentionDuration()
                && patch.getMessageRetentionDuration().equals(ResourceRules.retentionOf(current));
    }

    private CompletableFuture<Empty> modifyPushConfig(ModifyPushConfigRequest request) {
        FieldMask mask = FieldMask.newBuilder().addPaths("push_config").build();
        return empty(broker.getSubscription(request.getSubscription()).thenCompose(current -> {
            PushConfig.Builder config = request.getPushConfig().toBuilder();
            // As at Google, a request that names no x-goog-version leaves it as it is. There is no other attribute.
            if (config.getAttributesCount() == 0 && !config.getPushEndpoint().isEmpty()) {
                config.putAllAttributes(current.getPushConfig().getAttributesMap());
            }
            Subscription patch = Subscription.newBuilder()
                    .setName(request.getSubscription())
                    .setPushConfig(config)
                    .build();
            return broker.updateSubscription(OutputOnlyFields.without(patch), mask);
        }));
    }

    private CompletableFuture<ListSubscriptionsResponse> list(ListSubscriptionsRequest request) {
        var wanted = new ListingPage.Request(
                request.getProject() + "/subscriptions", request.getPageSize(), request.getPageToken());
        return broker.listSubscriptions(ProjectNames.id("project", request.getProject()))
                .thenApply(all -> wanted.of(all, Subscription::getName))
                .thenCompose(page -> OutputOnlyFields.with(broker, page.items())
                        .thenApply(subscriptions -> ListSubscriptionsResponse.newBuilder()
                                .addAllSubscriptions(subscriptions)
                                .setNextPageToken(page.nextToken())
                                .build()));
    }

    private CompletableFuture<Subscription> withOutputFields(CompletableFuture<Subscription> settings) {
        return settings.thenCompose(subscription -> OutputOnlyFields.with(broker, subscription));
    }

    private CompletableFuture<Snapshot> createSnapshot(CreateSnapshotRequest request) {
        CreateSnapshotRequest.Builder named = request.toBuilder();
        if (request.getName().isEmpty()) {
            Names.checkSubscription(request.getSubscription());
            named.setName(ProjectNames.generateName(request.getSubscription(), "snapshot"));
        }
        return broker.snapshots().create(named.build());
    }

    private CompletableFuture<ListSnapshotsResponse> listSnapshots(ListSnapshotsRequest request) {
        var wanted = new ListingPage.Request(
                request.getProject() + "/snapshots", request.getPageSize(), request.getPageToken());
        return broker.snapshots()
                .list(ProjectNames.id("project", request.getProject()))
                .thenApply(all -> wanted.of(all, Snapshot::getName))
                .thenApply(page -> ListSnapshotsResponse.newBuilder()
                        .addAllSnapshots(page.items())
                        .setNextPageToken(page.nextToken())
                        .build());
    }
}
