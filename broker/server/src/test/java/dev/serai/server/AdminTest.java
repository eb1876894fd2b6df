package dev.serai.server;

import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.util.Durations;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.DeleteSnapshotRequest;
import com.google.pubsub.v1.DeleteSubscriptionRequest;
import com.google.pubsub.v1.DeleteTopicRequest;
import com.google.pubsub.v1.DetachSubscriptionRequest;
import com.google.pubsub.v1.GetSnapshotRequest;
import com.google.pubsub.v1.GetSubscriptionRequest;
import com.google.pubsub.v1.GetTopicRequest;
import com.google.pubsub.v1.ListSnapshotsRequest;
import com.google.pubsub.v1.ListSubscriptionsRequest;
import com.google.pubsub.v1.ListTopicSnapshotsRequest;
import com.google.pubsub.v1.ListTopicSubscriptionsRequest;
import com.google.pubsub.v1.ListTopicsRequest;
import com.google.pubsub.v1.ListTopicsResponse;
import com.google.pubsub.v1.ModifyPushConfigRequest;
import com.google.pubsub.v1.PushConfig;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.pubsub.v1.UpdateSnapshotRequest;
import com.google.pubsub.v1.UpdateSubscriptionRequest;
import com.google.pubsub.v1.UpdateTopicRequest;
import dev.serai.broker.BrokerException;
import dev.serai.server.grpc.GrpcServer;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class AdminTest extends ServerFixture {

    @Test
    void pagesGiveEachTopicOnceWhileOthersComeAndGo() {
        List.of("aaa", "bbb", "ccc").forEach(id -> createTopic(PROJECT + "/topics/" + id));
        createTopic("projects/other/topics/abc");
        ListTopicsRequest.Builder request =
                ListTopicsRequest.newBuilder().setProject(PROJECT).setPageSize(2);

        ListTopicsResponse first = publisher.listTopics(request.build());
        publisher.deleteTopic(DeleteTopicRequest.newBuilder()
                .setTopic(PROJECT + "/topics/bbb")
                .build());
        ListTopicsResponse second = publisher.listTopics(
                request.setPageToken(first.getNextPageToken()).build());

        assertThat(first.getTopicsList())
                .map(Topic::getName)
                .containsExactly(PROJECT + "/topics/aaa", PROJECT + "/topics/bbb");
        assertThat(second.getTopicsList()).map(Topic::getName).containsExactly(PROJECT + "/topics/ccc", TOPIC);
        assertThat(second.getNextPageToken()).isEmpty();
        assertRefused(
                        INVALID_ARGUMENT,
                        () -> publisher.listTopics(
                                request.setProject("projects/other").build()))
                .contains("page_token");
        assertRefused(
                        INVALID_ARGUMENT,
                        () -> publisher.listTopics(request.setPageToken("?").build()))
                .contains("page_token");
        assertRefused(
                        INVALID_ARGUMENT,
                        () -> publisher.listTopics(request.setPageSize(1_001).build()))
                .contains("page_size");
    }

    @Test
    void noRequestReachesAcrossProjects() {
        assertRefused(
                        INVALID_ARGUMENT,
                        () -> publisher.listTopics(ListTopicsRequest.newBuilder()
                                .setProject("projects/-")
                                .build()))
                .contains("name a project");
        assertRefused(
                        INVALID_ARGUMENT,
                        () -> publisher.getTopic(GetTopicRequest.newBuilder()
                                .setTopic("projects/-/topics/order")
                                .build()))
                .doesNotContain("orders");
        assertRefused(
                        INVALID_ARGUMENT,
                        () -> subscribe(settings -> settings.setDeadLetterPolicy(
                                DeadLetterPolicy.newBuilder().setDeadLetterTopic("projects/-/topics/order"))))
                .contains("dead_letter_topic");
    }

    @Test
    void whatAReadShowsCanBeSentBackInAnUpdate() {
        Topic retaining = Topic.newBuilder()
                .setName(TOPIC)
                .setState(Topic.State.ACTIVE)
                .setMessageRetentionDuration(Durations.fromDays(2))
                .build();
        publisher.updateTopic(UpdateTopicRequest.newBuilder()
                .setTopic(retaining)
                .setUpdateMask(FieldMaskUtil.fromString("message_retention_duration,state"))
                .build());
        Subscription shown = subscribe(UnaryOperator.identity());
        Subscription stored = broker.getSubscription(SUBSCRIPTION).join();

        Subscription changed = shown.toBuilder().putLabels("team", "money").build();
        Subscription updated = update(
                changed,
                "labels,state,push_config,expiration_policy,message_retention_duration,topic_message_retention_duration");

        assertThat(shown.getState()).isEqualTo(Subscription.State.ACTIVE);
        assertThat(shown.getMessageRetentionDuration()).isEqualTo(Durations.fromDays(7));
        assertThat(shown.getTopicMessageRetentionDuration()).isEqualTo(Durations.fromDays(2));
        assertThat(updated).isEqualTo(changed);
        assertThat(broker.getSubscription(SUBSCRIPTION).join())
                .isEqualTo(stored.toBuilder().putLabels("team", "money").build());
        assertThat(subscriber
                        .listSubscriptions(ListSubscriptionsRequest.newBuilder()
                                .setProject(PROJECT)
                                .build())
                        .getSubscriptionsList())
                .containsExactly(changed);
    }

    @Test
    void aRetentionThatIsUpdatedAloneIsStoredThoughItEqualsTheDefault() {
        update(subscribe(UnaryOperator.identity()), "message_retention_duration");

        assertThat(broker.getSubscription(SUBSCRIPTION).join().getMessageRetentionDuration())
                .isEqualTo(Durations.fromDays(7));
    }

    @Test
    void aTopicListsItsAttachedSubscriptionsInEveryProject() {
        subscribe();
        subscribe(settings -> settings.setName("projects/other/subscriptions/audit"));
        String invented = subscribe(Subscription.Builder::clearName).getName();
        ListTopicSubscriptionsRequest list =
                ListTopicSubscriptionsRequest.newBuilder().setTopic(TOPIC).build();

        publisher.detachSubscription(DetachSubscriptionRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .build());

        assertThat(invented).startsWith(PROJECT + "/subscriptions/");
        assertThat(publisher.listTopicSubscriptions(list).getSubscriptionsList())
                .containsExactly("projects/other/subscriptions/audit", invented);
        assertRefused(FAILED_PRECONDITION, () -> pull(SUBSCRIPTION));

        publisher.deleteTopic(DeleteTopicRequest.newBuilder().setTopic(TOPIC).build());

        assertRefused(NOT_FOUND, () -> publisher.listTopicSubscriptions(list));
        assertThat(subscriber
                        .getSubscription(GetSubscriptionRequest.newBuilder()
                                .setSubscription(invented)
                                .build())
                        .getTopic())
                .isEqualTo("_deleted-topic_");
        subscriber.deleteSubscription(
                DeleteSubscriptionRequest.newBuilder().setSubscription(invented).build());
        assertRefused(NOT_FOUND, () -> pull(invented));
    }

    @Test
    void aSnapshotIsNamedListedLabelledSoughtAndDeleted() {
        subscribe();
        publish("kept");
        Snapshot taken = subscriber.createSnapshot(
                CreateSnapshotRequest.newBuilder().setSubscription(SUBSCRIPTION).build());
        subscriber.acknowledge(AcknowledgeRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .addAllAckIds(ackIds(pull(SUBSCRIPTION)))
                .build());
        Snapshot labelled = taken.toBuilder().putLabels("why", "deploy").build();

        subscriber.updateSnapshot(UpdateSnapshotRequest.newBuilder()
                .setSnapshot(labelled)
                .setUpdateMask(FieldMaskUtil.fromString("labels"))
                .build());
        subscriber.seek(SeekRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .setSnapshot(taken.getName())
                .build());

        assertThat(texts(pull(SUBSCRIPTION))).containsExactly("kept");
        assertThat(publisher
                        .listTopicSnapshots(ListTopicSnapshotsRequest.newBuilder()
                                .setTopic(TOPIC)
                                .build())
                        .getSnapshotsList())
                .containsExactly(taken.getName());
        assertThat(subscriber
                        .listSnapshots(ListSnapshotsRequest.newBuilder()
                                .setProject(PROJECT)
                                .build())
                        .getSnapshotsList())
                .containsExactly(labelled);
        subscriber.deleteSnapshot(
                DeleteSnapshotRequest.newBuilder().setSnapshot(taken.getName()).build());
        assertRefused(
                NOT_FOUND,
                () -> subscriber.getSnapshot(GetSnapshotRequest.newBuilder()
                        .setSnapshot(taken.getName())
                        .build()));
    }

    @Test
    void aPushConfigTurnsPullingOffAndAnEmptyOneTurnsItBackOn() {
        subscribe();
        publish("waiting");
        ModifyPushConfigRequest.Builder request =
                ModifyPushConfigRequest.newBuilder().setSubscription(SUBSCRIPTION);

        subscriber.modifyPushConfig(
                request.setPushConfig(PushConfig.newBuilder().setPushEndpoint("http://127.0.0.1:" + server.port()))
                        .build());
        assertRefused(FAILED_PRECONDITION, () -> pull(SUBSCRIPTION));
        subscriber.modifyPushConfig(request.clearPushConfig().build());

        assertThat(texts(pull(SUBSCRIPTION))).containsExactly("waiting");
    }

    @Test
    void modifyingAPushConfigKeepsItsVersionUnlessItNamesOne() {
        PushConfig old = PushConfig.newBuilder()
                .setPushEndpoint("http://127.0.0.1:" + server.port())
                .putAttributes("x-goog-version", "v1beta1")
                .build();
        PushConfig current =
                old.toBuilder().putAttributes("x-goog-version", "v1").build();
        subscribe(settings -> settings.setPushConfig(old));

        assertThat(modifyPushConfig(old.toBuilder().clearAttributes().build())).isEqualTo(old);
        assertThat(modifyPushConfig(current)).isEqualTo(current);
        assertThat(modifyPushConfig(PushConfig.getDefaultInstance())).isEqualTo(PushConfig.getDefaultInstance());
    }

    @Test
    void aTakenPortIsNamed() {
        assertThatThrownBy(() -> GrpcServer.start(broker, "127.0.0.1", server.port()))
                .isInstanceOf(BrokerException.class)
                .hasMessageContaining("Cannot listen on 127.0.0.1:" + server.port());
    }

    private Subscription update(Subscription patch, String mask) {
        return subscriber.updateSubscription(UpdateSubscriptionRequest.newBuilder()
                .setSubscription(patch)
                .setUpdateMask(FieldMaskUtil.fromString(mask))
                .build());
    }

    private PushConfig modifyPushConfig(PushConfig config) {
        subscriber.modifyPushConfig(ModifyPushConfigRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .setPushConfig(config)
                .build());
        return BrokerException.await(broker.getSubscription(SUBSCRIPTION)).getPushConfig();
    }

    private void createTopic(String name) {
        publisher.createTopic(Topic.newBuilder().setName(name).build());
    }
}
