package dev.serai.server;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.ModifyAckDeadlineRequest;
import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.PullResponse;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Topic;
import com.google.rpc.ErrorInfo;
import dev.serai.server.api.Access;
import dev.serai.server.api.ServerTimeouts;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PullTest extends ServerFixture {

    private static final PullRequest PULL = PullRequest.newBuilder()
            .setSubscription(SUBSCRIPTION)
            .setMaxMessages(1)
            .build();

    @Test
    void anIdlePullWaitsForAMessage() throws Exception {
        subscribe();
        Future<PullResponse> waiting = SubscriberGrpc.newFutureStub(channel).pull(PULL);

        publish("at last");

        assertThat(texts(waiting.get().getReceivedMessagesList())).containsExactly("at last");
    }

    @Test
    void anIdlePullEndsEmpty() {
        subscribe();
        serve(
                broker,
                Access.loopback(),
                new ServerTimeouts(Duration.ofMillis(1), Duration.ZERO, Duration.ZERO, Duration.ZERO));

        assertThat(pull(SUBSCRIPTION)).isEmpty();
    }

    @Test
    void anIdlePullEndsEmptyBeforeItsDeadline() {
        subscribe();

        // A busy machine may miss one deadline, but not all.
        eventually()
                .ignoreException(StatusRuntimeException.class)
                .until(() -> subscriber
                                .withDeadlineAfter(Duration.ofMillis(400))
                                .pull(PULL)
                                .getReceivedMessagesCount()
                        == 0);
    }

    @Test
    void aResponseFitsAPlainChannelAndHoldsAThousandAtMost() {
        subscribe();
        publisher.publish(request(Collections.nCopies(6, zeros(1_000_000))));
        publisher.publish(request(Collections.nCopies(1_000, zeros(1))));

        assertThat(List.of(
                        pull(SUBSCRIPTION).size(),
                        pull(SUBSCRIPTION).size(),
                        pull(SUBSCRIPTION).size()))
                .containsExactly(4, 1_000, 2);
    }

    @Test
    void requestsOutsideTheLimitsNameTheirField() {
        subscribe();

        assertRefused(
                        INVALID_ARGUMENT,
                        () -> subscriber.pull(PULL.toBuilder().setMaxMessages(0).build()))
                .contains("max_messages");
        assertRefused(INVALID_ARGUMENT, () -> acknowledge(List.of())).contains("ack_ids is empty");
        assertRefused(INVALID_ARGUMENT, () -> acknowledge(List.of("made-up"))).contains("ack_ids holds");
        assertRefused(INVALID_ARGUMENT, () -> acknowledge(List.of("x".repeat(600_000))))
                .contains("524288");
        assertRefused(INVALID_ARGUMENT, () -> modifyDeadline(List.of("any"), 601))
                .contains("ack_deadline_seconds");
    }

    @Test
    void attemptsAreCountedAcrossARestartUpToOneDeadLetter(@TempDir Path data) {
        moveTo(data);
        String dead = publisher
                .createTopic(Topic.newBuilder().setName(TOPIC + "-dead").build())
                .getName();
        String triage = subscribe(
                        settings -> settings.setName(SUBSCRIPTION + "-triage").setTopic(dead))
                .getName();
        subscribe(settings -> settings.setDeadLetterPolicy(
                DeadLetterPolicy.newBuilder().setDeadLetterTopic(dead).setMaxDeliveryAttempts(5)));
        publish("poison");

        for (int attempt = 1; attempt <= 5; attempt++) {
            List<ReceivedMessage> received = pull(SUBSCRIPTION);
            assertThat(received).map(ReceivedMessage::getDeliveryAttempt).containsExactly(attempt);
            modifyDeadline(ackIds(received), 0);
            if (attempt == 2) {
                restart(data);
            }
            clock.advance(Duration.ofMinutes(1));
        }

        assertThat(pull(triage)).singleElement().satisfies(letter -> {
            assertThat(letter.getMessage().getAttributesMap())
                    .containsEntry("CloudPubSubDeadLetterSourceSubscription", "billing");
            assertThat(letter.getDeliveryAttempt()).isZero();
        });
        assertThat(status().backlogMessages()).isZero();
    }

    @Test
    void exactlyOnceListsTheRefusedIdsAndAppliesTheRestAcrossARestart(@TempDir Path data) throws Exception {
        moveTo(data);
        subscribe(settings -> settings.setEnableExactlyOnceDelivery(true));
        publish("late", "in time");
        List<String> ids = ackIds(pull(SUBSCRIPTION));
        modifyDeadline(List.of(ids.get(1)), 600);
        restart(data);
        clock.advance(Duration.ofMinutes(2));

        StatusRuntimeException failure = catchThrowableOfType(StatusRuntimeException.class, () -> acknowledge(ids));

        com.google.rpc.Status status = StatusProto.fromThrowable(failure);
        assertThat(failure.getStatus().getCode()).isEqualTo(INVALID_ARGUMENT);
        assertThat(status.getMessage()).isEqualTo(failure.getStatus().getDescription());
        assertThat(status.getDetails(0).unpack(ErrorInfo.class))
                .isEqualTo(ErrorInfo.newBuilder()
                        .setReason("EXACTLY_ONCE_ACKID_FAILURE")
                        .setDomain("pubsub.googleapis.com")
                        .putMetadata(ids.get(0), "PERMANENT_FAILURE_INVALID_ACK_ID")
                        .build());
        assertThat(texts(pull(SUBSCRIPTION))).containsExactly("late");
    }

    private void acknowledge(List<String> ackIds) {
        subscriber.acknowledge(AcknowledgeRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .addAllAckIds(ackIds)
                .build());
    }

    private void modifyDeadline(List<String> ackIds, int seconds) {
        subscriber.modifyAckDeadline(ModifyAckDeadlineRequest.newBuilder()
                .setSubscription(SUBSCRIPTION)
                .addAllAckIds(ackIds)
                .setAckDeadlineSeconds(seconds)
                .build());
    }
}
