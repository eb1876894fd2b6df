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
final class GrpcServices {

    private static final int PAGE_SIZE = 100;

    private record Page<T>(List<T> items, String next) {

        static <T> Page<T> of(List<T> all, String token) {
            int from = token.isEmpty() ? 0 : Integer.parseInt(token);
            int to = Math.min(all.size(), from + PAGE_SIZE);
            return new Page<>(all.subList(from, to), to < all.size() ? Integer.toString(to) : "");
        }

        static <T> Page<T> of(SortedMap<String, T> byName, String project, String token) {
            return of(List.copyOf(byName.subMap(project + "/", project + "/~").values()), token);
        }
    }

    private final FakeResources resources;
    private final Faults faults;

    GrpcServices(FakeResources resources, Faults faults) {
        this.resources = resources;
        this.faults = faults;
    }

    ServerServiceDefinition publisher() {
        return ServerServiceDefinition.builder(PublisherGrpc.SERVICE_NAME)
                .addMethod(unary(PublisherGrpc.getCreateTopicMethod(), resources::create))
                .addMethod(unary(PublisherGrpc.getGetTopicMethod(), request -> resources.topic(request.getTopic())))
                .addMethod(unary(PublisherGrpc.getUpdateTopicMethod(), request -> {
                    Topic.Builder topic = resources.topic(request.getTopic().getName()).toBuilder();
                    Topic updated = SettingsRules.stored(
                            SettingsRules.updated(topic, request.getTopic(), request.getUpdateMask())
                                    .build());
                    resources.topics.put(updated.getName(), updated);
                    return updated;
                }))
                .addMethod(empty(
                        PublisherGrpc.getDeleteTopicMethod(), request -> resources.deleteTopic(request.getTopic())))
                .addMethod(unary(PublisherGrpc.getListTopicsMethod(), request -> {
                    Page<Topic> page = Page.of(resources.topics, request.getProject(), request.getPageToken());
                    return ListTopicsResponse.newBuilder()
                            .addAllTopics(page.items())
                            .setNextPageToken(page.next())
                            .build();
                }))
                .addMethod(unary(PublisherGrpc.getListTopicSubscriptionsMethod(), request -> {
                    resources.topic(request.getTopic());
                    Page<FakeSubscription> page =
                            Page.of(resources.subscriptionsOf(request.getTopic()), request.getPageToken());
                    return ListTopicSubscriptionsResponse.newBuilder()
                            .addAllSubscriptions(Lists.transform(page.items(), fake -> fake.settings.getName()))
                            .setNextPageToken(page.next())
                            .build();
                }))
                .addMethod(unary(PublisherGrpc.getDetachSubscriptionMethod(), request -> {
                    resources.detach(request.getSubscription());
                    return DetachSubscriptionResponse.getDefaultInstance();
                }))
                .addMethod(unary(PublisherGrpc.getPublishMethod(), request -> PublishResponse.newBuilder()
                        .addAllMessageIds(resources.publish(request.getTopic(), request.getMessagesList()))
                        .build()))
                .build();
    }

    ServerServiceDefinition subscriber() {
        return ServerServiceDefinition.builder(SubscriberGrpc.SERVICE_NAME)
                .addMethod(unary(SubscriberGrpc.getCreateSubscriptionMethod(), resources::create))
                .addMethod(unary(
                        SubscriberGrpc.getGetSubscriptionMethod(),
                        request -> resources.subscription(request.getSubscription()).settings))
                .addMethod(unary(SubscriberGrpc.getUpdateSubscriptionMethod(), request -> {
                    FakeSubscription fake =
                            resources.subscription(request.getSubscription().getName());
                    fake.settings = resources.checked(SettingsRules.updated(
                                    fake.settings.toBuilder(), request.getSubscription(), request.getUpdateMask())
                            .build());
                    return fake.settings;
                }))
                .addMethod(empty(
                        SubscriberGrpc.getDeleteSubscriptionMethod(),
                        request -> resources.subscriptions.remove(resources
                                .subscription(request.getSubscription())
                                .settings
                                .getName())))
                .addMethod(unary(SubscriberGrpc.getListSubscriptionsMethod(), request -> {
                    Page<FakeSubscription> page =
                            Page.of(resources.subscriptions, request.getProject(), request.getPageToken());
                    return ListSubscriptionsResponse.newBuilder()
                            .addAllSubscriptions(Lists.transform(page.items(), fake -> fake.settings))
                            .setNextPageToken(page.next())
                            .build();
                }))
                .addMethod(
                        SubscriberGrpc.getStreamingPullMethod(),
                        ServerCalls.asyncBidiStreamingCall(responses -> new FakeStreamingPull(resources, responses)))
                .addMethod(empty(
                        SubscriberGrpc.getAcknowledgeMethod(),
                        request -> settle(
                                "Acknowledge",
                                request.getSubscription(),
                                request.getAckIdsList(),
                                FakeSubscription::acknowledge)))
                .addMethod(empty(
                        SubscriberGrpc.getModifyAckDeadlineMethod(),
                        request -> settle(
                                "ModifyAckDeadline",
                                request.getSubscription(),
                                request.getAckIdsList(),
                                (fake, id) -> fake.modifyDeadline(id, request.getAckDeadlineSeconds()))))
                .addMethod(unary(SubscriberGrpc.getSeekMethod(), request -> {
                    resources.seek(request);
                    return SeekResponse.getDefaultInstance();
                }))
                .addMethod(unary(SubscriberGrpc.getCreateSnapshotMethod(), resources::create))
                .addMethod(unary(
                        SubscriberGrpc.getGetSnapshotMethod(), request -> resources.snapshot(request.getSnapshot())))
                .addMethod(unary(SubscriberGrpc.getUpdateSnapshotMethod(), request -> {
                    Snapshot.Builder snapshot =
                            resources.snapshot(request.getSnapshot().getName()).toBuilder();
                    Snapshot updated = SettingsRules.updated(snapshot, request.getSnapshot(), request.getUpdateMask())
                            .build();
                    resources.snapshots.put(updated.getName(), updated);
                    return updated;
                }))
                .addMethod(empty(
                        SubscriberGrpc.getDeleteSnapshotMethod(),
                        request -> resources.snapshots.remove(
                                resources.snapshot(request.getSnapshot()).getName())))
                .addMethod(unary(SubscriberGrpc.getListSnapshotsMethod(), request -> {
                    Page<Snapshot> page = Page.of(resources.snapshots, request.getProject(), request.getPageToken());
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
            BiFunction<FakeSubscription, String, Optional<String>> change) {
        FakeSubscription fake = resources.pullable(subscription);
        ErrorInfo.Builder errors =
                ErrorInfo.newBuilder().setReason("EXACTLY_ONCE_ACKID_FAILURE").setDomain("pubsub.googleapis.com");
        for (String id : ackIds) {
            faults.errorFor(method, id)
                    .or(() -> change.apply(fake, id))
                    .ifPresent(error -> errors.putMetadata(id, error));
        }
        if (fake.settings.getEnableExactlyOnceDelivery() && errors.getMetadataCount() > 0) {
            throw StatusProto.toStatusRuntimeException(Status.newBuilder()
                    .setCode(Code.INVALID_ARGUMENT_VALUE)
                    .setMessage("Some acknowledgement ids in the request were invalid.")
                    .addDetails(Any.pack(errors.build()))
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
                answer.onNext(resources.call(() -> handler.apply(request)));
                answer.onCompleted();
            } catch (RuntimeException failure) {
                answer.onError(StatusProto.toStatusRuntimeException(Statuses.of(failure)));
            }
        }));
    }
}
