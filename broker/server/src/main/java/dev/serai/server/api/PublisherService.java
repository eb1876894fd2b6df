package dev.serai.server.api;

import static dev.serai.server.api.PubsubService.empty;

import com.google.pubsub.v1.DetachSubscriptionResponse;
import com.google.pubsub.v1.ListTopicSnapshotsRequest;
import com.google.pubsub.v1.ListTopicSnapshotsResponse;
import com.google.pubsub.v1.ListTopicSubscriptionsRequest;
import com.google.pubsub.v1.ListTopicSubscriptionsResponse;
import com.google.pubsub.v1.ListTopicsRequest;
import com.google.pubsub.v1.ListTopicsResponse;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublishResponse;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.MessageRules;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The gRPC service {@code google.pubsub.v1.Publisher}. */
final class PublisherService implements PubsubService {

    private final Broker broker;
    private final PublishQueue publishes;

    PublisherService(Broker broker, PublishQueue publishes) {
        this.broker = broker;
        this.publishes = publishes;
    }

    @Override
    public List<UnaryMethod<?, ?>> unaryMethods() {
        return List.of(
                new UnaryMethod<>(PublisherGrpc.getPublishMethod(), this::publish),
                new UnaryMethod<>(
                        PublisherGrpc.getCreateTopicMethod(),
                        topic -> broker.createTopic(OutputOnlyFields.without(topic))),
                new UnaryMethod<>(PublisherGrpc.getGetTopicMethod(), request -> broker.getTopic(request.getTopic())),
                new UnaryMethod<>(
                        PublisherGrpc.getUpdateTopicMethod(),
                        request -> broker.updateTopic(
                                OutputOnlyFields.without(request.getTopic()), request.getUpdateMask())),
                new UnaryMethod<>(
                        PublisherGrpc.getDeleteTopicMethod(), request -> empty(broker.deleteTopic(request.getTopic()))),
                new UnaryMethod<>(PublisherGrpc.getListTopicsMethod(), this::listTopics),
                new UnaryMethod<>(PublisherGrpc.getListTopicSubscriptionsMethod(), this::listSubscriptions),
                new UnaryMethod<>(PublisherGrpc.getListTopicSnapshotsMethod(), this::listSnapshots),
                new UnaryMethod<>(PublisherGrpc.getDetachSubscriptionMethod(), request -> broker.detachSubscription(
                                request.getSubscription())
                        .thenApply(done -> DetachSubscriptionResponse.getDefaultInstance())));
    }

    private CompletableFuture<PublishResponse> publish(PublishRequest request, CallContext call) {
        Limits.checkRange("The number of messages", request.getMessagesCount(), 1, Limits.MAX_BATCH_MESSAGES);
        String orderingKey = request.getMessages(0).getOrderingKey();
        for (PubsubMessage message : request.getMessagesList()) {
            if (!message.getOrderingKey().equals(orderingKey)) {
                throw new BrokerException(
                        Code.FAILED_PRECONDITION,
                        "The messages differ in ordering_key: publish each key in a request of its own.");
            }
            // The broker would drop the reserved attributes of a delivery. Google refuses them, so this does too.
            message.getAttributesMap().keySet().forEach(MessageRules::checkNotReserved);
        }
        return publishes.publish(request, call).thenApply(ids -> PublishResponse.newBuilder()
                .addAllMessageIds(ids)
                .build());
    }

    private CompletableFuture<ListTopicsResponse> listTopics(ListTopicsRequest request) {
        var wanted = new ListingPage.Request(
                request.getProject() + "/topics", request.getPageSize(), request.getPageToken());
        return broker.listTopics(ProjectNames.id("project", request.getProject()))
                .thenApply(all -> wanted.of(all, Topic::getName))
                .thenApply(page -> ListTopicsResponse.newBuilder()
                        .addAllTopics(page.items())
                        .setNextPageToken(page.nextToken())
                        .build());
    }

    private CompletableFuture<ListTopicSubscriptionsResponse> listSubscriptions(ListTopicSubscriptionsRequest request) {
        String topic = request.getTopic();
        var wanted = new ListingPage.Request(topic + "/subscriptions", request.getPageSize(), request.getPageToken());
        return broker.getTopic(topic)
                .thenCompose(exists -> broker.listSubscriptions(Broker.ALL_PROJECTS))
                .thenApply(all -> all.stream()
                        .filter(subscription -> subscription.getTopic().equals(topic) && !subscription.getDetached())
                        .toList())
                .thenApply(attached -> wanted.of(attached, Subscription::getName))
                .thenApply(page -> ListTopicSubscriptionsResponse.newBuilder()
                        .addAllSubscriptions(
                                page.items().stream().map(Subscription::getName).toList())
                        .setNextPageToken(page.nextToken())
                        .build());
    }

    private CompletableFuture<ListTopicSnapshotsResponse> listSnapshots(ListTopicSnapshotsRequest request) {
        String topic = request.getTopic();
        var wanted = new ListingPage.Request(topic + "/snapshots", request.getPageSize(), request.getPageToken());
        return broker.getTopic(topic)
                .thenCompose(exists -> broker.snapshots().list(Broker.ALL_PROJECTS))
                .thenApply(all -> all.stream()
                        .filter(snapshot -> snapshot.getTopic().equals(topic))
                        .toList())
                .thenApply(taken -> wanted.of(taken, Snapshot::getName))
                .thenApply(page -> ListTopicSnapshotsResponse.newBuilder()
                        .addAllSnapshots(
                                page.items().stream().map(Snapshot::getName).toList())
                        .setNextPageToken(page.nextToken())
                        .build());
    }
}
