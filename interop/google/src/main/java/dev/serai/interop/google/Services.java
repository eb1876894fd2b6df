package dev.serai.interop.google;

import com.google.common.collect.Lists;
import com.google.protobuf.Any;
import com.google.protobuf.Empty;
import com.google.pubsub.v1.DetachSubscriptionResponse;
import com.google.pubsub.v1.ListSnapshotsResponse;
import com.google.pubsub.v1.ListSubscriptionsResponse;
import com.google.pubsub.v1.ListTopicSubscriptionsResponse;
import com.google.pubsub.v1.ListTopicsResponse;
import com.google.pubsub.v1.PublishResponse;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.SeekResponse;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import com.google.rpc.ErrorInfo;
import com.google.rpc.Status;
import dev.serai.server.api.Statuses;
import io.grpc.MethodDescriptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.protobuf.StatusProto;
import io.grpc.stub.ServerCalls;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;

/** The calls of the Publisher and Subscriber services that Serai makes. The others are unimplemented. */
final class Services {

    private static final int PAGE_SIZE = 100;

    private record Page<T>(List<T> items, String next) {

        static <T> Page<T> of(List<T> all, String token) {
            int from = token.isEmpty() ? 0 : Integer.parseInt(token);
            int to = Math.min(all.size(), from + PAGE_SIZE);
            return new Page<>(all.subList(from, to), to < all.size() ? Integer.toString(to) : "");
        }

        static <T> Page<T> of(SortedMap<String, T> resources, String project, String token) {
            return of(
                    List.copyOf(resources.subMap(project + "/", project + "/~").values()), token);
        }
    }

    private final Cloud cloud;
    private final Faults faults;

    Services(Cloud cloud, Faults faults) {
        this.cloud = cloud;
        this.faults = faults;
    }

    ServerServiceDefinition publisher() {
        return ServerServiceDefinition.builder(PublisherGrpc.SERVICE_NAME)
                .addMethod(unary(PublisherGrpc.getCreateTopicMethod(), cloud::create))
                .addMethod(unary(PublisherGrpc.getGetTopicMethod(), request -> cloud.topic(request.getTopic())))
                .addMethod(unary(PublisherGrpc.getUpdateTopicMethod(), request -> {
                    Topic.Builder topic = cloud.topic(request.getTopic().getName()).toBuilder();
                    Topic updated = Settings.stored(Settings.updated(topic, request.getTopic(), request.getUpdateMask())
                            .build());
                    cloud.topics.put(updated.getName(), updated);
                    return updated;
                }))
                .addMethod(
                        empty(PublisherGrpc.getDeleteTopicMethod(), request -> cloud.deleteTopic(request.getTopic())))
                .addMethod(unary(PublisherGrpc.getListTopicsMethod(), request -> {
                    Page<Topic> page = Page.of(cloud.topics, request.getProject(), request.getPageToken());
                    return ListTopicsResponse.newBuilder()
                            .addAllTopics(page.items())
                            .setNextPageToken(page.next())
                            .build();
                }))
                .addMethod(unary(PublisherGrpc.getListTopicSubscriptionsMethod(), request -> {
                    cloud.topic(request.getTopic());
                    Page<Backlog> page = Page.of(cloud.subscriptionsOf(request.getTopic()), request.getPageToken());
                    return ListTopicSubscriptionsResponse.newBuilder()
                            .addAllSubscriptions(Lists.transform(page.items(), backlog -> backlog.settings.getName()))
                            .setNextPageToken(page.next())
                            .build();
                }))
                .addMethod(unary(PublisherGrpc.getDetachSubscriptionMethod(), request -> {
                    cloud.detach(request.getSubscription());
                    return DetachSubscriptionResponse.getDefaultInstance();
                }))
                .addMethod(unary(PublisherGrpc.getPublishMethod(), request -> PublishResponse.newBuilder()
                        .addAllMessageIds(cloud.publish(request.getTopic(), request.getMessagesList()))
                        .build()))
                .build();
    }

    ServerServiceDefinition subscriber() {
        return ServerServiceDefinition.builder(SubscriberGrpc.SERVICE_NAME)
                .addMethod(unary(SubscriberGrpc.getCreateSubscriptionMethod(), cloud::create))
                .addMethod(unary(
                        SubscriberGrpc.getGetSubscriptionMethod(),
                        request -> cloud.backlog(request.getSubscription()).settings))
                .addMethod(unary(SubscriberGrpc.getUpdateSubscriptionMethod(), request -> {
                    Backlog backlog = cloud.backlog(request.getSubscription().getName());
                    backlog.settings = cloud.checked(Settings.updated(
                                    backlog.settings.toBuilder(), request.getSubscription(), request.getUpdateMask())
                            .build());
                    return backlog.settings;
                }))
                .addMethod(empty(
                        SubscriberGrpc.getDeleteSubscriptionMethod(),
                        request -> cloud.subscriptions.remove(cloud.backlog(request.getSubscription())
                                .settings
                                .getName())))
                .addMethod(unary(SubscriberGrpc.getListSubscriptionsMethod(), request -> {
                    Page<Backlog> page = Page.of(cloud.subscriptions, request.getProject(), request.getPageToken());
                    return ListSubscriptionsResponse.newBuilder()
                            .addAllSubscriptions(Lists.transform(page.items(), backlog -> backlog.settings))
                            .setNextPageToken(page.next())
                            .build();
                }))
                .addMethod(
                        SubscriberGrpc.getStreamingPullMethod(),
                        ServerCalls.asyncBidiStreamingCall(responses -> new PullStream(cloud, responses)))
                .addMethod(empty(
                        SubscriberGrpc.getAcknowledgeMethod(),
                        request -> settle(
                                "Acknowledge",
                                request.getSubscription(),
                                request.getAckIdsList(),
                                Backlog::acknowledge)))
                .addMethod(empty(
                        SubscriberGrpc.getModifyAckDeadlineMethod(),
                        request -> settle(
                                "ModifyAckDeadline",
                                request.getSubscription(),
                                request.getAckIdsList(),
                                (backlog, id) -> backlog.modifyDeadline(id, request.getAckDeadlineSeconds()))))
                .addMethod(unary(SubscriberGrpc.getSeekMethod(), request -> {
                    cloud.seek(request);
                    return SeekResponse.getDefaultInstance();
                }))
                .addMethod(unary(SubscriberGrpc.getCreateSnapshotMethod(), cloud::create))
                .addMethod(
                        unary(SubscriberGrpc.getGetSnapshotMethod(), request -> cloud.snapshot(request.getSnapshot())))
                .addMethod(unary(SubscriberGrpc.getUpdateSnapshotMethod(), request -> {
                    Snapshot.Builder snapshot =
                            cloud.snapshot(request.getSnapshot().getName()).toBuilder();
                    Snapshot updated = Settings.updated(snapshot, request.getSnapshot(), request.getUpdateMask())
                            .build();
                    cloud.snapshots.put(updated.getName(), updated);
                    return updated;
                }))
                .addMethod(empty(
                        SubscriberGrpc.getDeleteSnapshotMethod(),
                        request -> cloud.snapshots.remove(
                                cloud.snapshot(request.getSnapshot()).getName())))
                .addMethod(unary(SubscriberGrpc.getListSnapshotsMethod(), request -> {
                    Page<Snapshot> page = Page.of(cloud.snapshots, request.getProject(), request.getPageToken());
                    return ListSnapshotsResponse.newBuilder()
                            .addAllSnapshots(page.items())
                            .setNextPageToken(page.next())
                            .build();
                }))
                .build();
    }

    /** Only exactly-once delivery reports the ids that had no effect. The rest of the request still has. */
    private void settle(
            String method,
            String subscription,
            List<String> ackIds,
            BiFunction<Backlog, String, Optional<String>> change) {
        Backlog backlog = cloud.pullable(subscription);
        ErrorInfo.Builder verdicts =
                ErrorInfo.newBuilder().setReason("EXACTLY_ONCE_ACKID_FAILURE").setDomain("pubsub.googleapis.com");
        for (String id : ackIds) {
            faults.nextVerdict(method)
                    .or(() -> change.apply(backlog, id))
                    .ifPresent(verdict -> verdicts.putMetadata(id, verdict));
        }
        if (backlog.settings.getEnableExactlyOnceDelivery() && verdicts.getMetadataCount() > 0) {
            throw StatusProto.toStatusRuntimeException(Status.newBuilder()
                    .setCode(Code.INVALID_ARGUMENT_VALUE)
                    .setMessage("Some acknowledgement ids in the request were invalid.")
                    .addDetails(Any.pack(verdicts.build()))
                    .build());
        }
    }

    private <Q> ServerMethodDefinition<Q, Empty> empty(MethodDescriptor<Q, Empty> method, Consumer<Q> handler) {
        return unary(method, request -> {
            handler.accept(request);
            return Empty.getDefaultInstance();
        });
    }

    private <Q, R> ServerMethodDefinition<Q, R> unary(MethodDescriptor<Q, R> method, Function<Q, R> handler) {
        return ServerMethodDefinition.create(method, ServerCalls.asyncUnaryCall((request, answer) -> {
            try {
                answer.onNext(cloud.call(() -> handler.apply(request)));
                answer.onCompleted();
            } catch (RuntimeException failure) {
                answer.onError(StatusProto.toStatusRuntimeException(Statuses.of(failure)));
            }
        }));
    }
}
