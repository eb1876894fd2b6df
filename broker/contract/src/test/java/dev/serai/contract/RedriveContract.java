package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.FieldMask;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.SeekRequest;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.rules.DeadLetterRules;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Redrives together with snapshots, seeks and restarts: each message that should come comes once. */
abstract class RedriveContract extends DurableFixture {

    @BeforeEach
    final void createSubscriptions() {
        deadLetters();
        create(named("triage").setTopic(topic("dead")));
        createWithDeadLetters("billing");
        createWithDeadLetters("audit");
    }

    @Test
    void aSnapshotGivesItsRedrivenMessagesToARecreatedSubscriptionAndToASibling() {
        String[] ten = IntStream.range(0, 10).mapToObj(Integer::toString).toArray(String[]::new);
        publish(ten);
        Stream.of("0", "3", "4", "9").forEach(text -> deadLetter("billing", text));
        redrive("billing");
        snapshot("before", "billing");

        recreate("billing");
        seek("billing", "before");
        seek("audit", "before");
        restart();

        expect(subscribe("billing"), ten);
        assertThat(backlog("audit")).containsExactlyInAnyOrder(ten);
    }

    @Test
    void aSeekBackGivesARedrivenMessageOnce() {
        retainEverything();
        publish("a", "b", "c");
        Subscriber subscriber = subscribe("billing");
        List<Delivery> first = expect(subscriber, "a", "b", "c");
        first.get(0).ack();
        first.get(1).deadLetter("no");
        first.get(2).ack();
        redrive("billing");
        only(subscriber, "b").deadLetter("not yet");
        redrive("billing");
        only(subscriber, "b").ack();

        seek("billing", START.toEpochMilli());

        expect(subscriber, "a", "b", "c");
    }

    @Test
    void aRedriveDoesNotRepeatWhatASeekHasBroughtBack() {
        retainEverything();
        publish("a", "b");
        deadLetter("billing", "a");
        seek("billing", START.toEpochMilli());

        redrive("billing");

        assertThat(backlog("billing")).containsExactlyInAnyOrder("a", "b");
        assertThat(backlog("triage")).isEmpty();
    }

    /** A remote client publishes the letter itself, and acks the message afterwards. */
    @Test
    void aRedriveBetweenAClientsLetterAndItsAckLosesNothing() {
        publish("a");
        Subscriber subscriber = subscribe("billing");
        Delivery failed = only(subscriber, "a");
        PubsubMessage letter = DeadLetterRules.letter(named("billing").build(), failed.message(), 1, "no");
        await(broker.publish(topic("dead"), List.of(letter)));

        redrive("billing");
        failed.ack();

        settle();
        assertThat(backlog("triage")).isEmpty();
        assertThat(backlog("billing")).containsExactly("a");
    }

    @Test
    void aMessageThatIsDueToExpireDoesNotReplaceItsRedrivenCopy() {
        await(broker.updateSubscription(
                named("billing")
                        .setMessageRetentionDuration(Durations.fromMinutes(10))
                        .build(),
                FieldMask.newBuilder().addPaths("message_retention_duration").build()));
        publish("a");
        snapshot("before", "billing");
        for (int redrives = 0; redrives < 2; redrives++) {
            deadLetter("billing", "a");
            clock.advance(ofMinutes(11));
            redrive("billing");
        }
        PubsubMessage redriven = peek("billing").get(0);

        seek("billing", "before");

        assertThat(peek("billing")).contains(redriven);
    }

    @Test
    void messagesThatLookAlikeStayApart() {
        retainEverything();
        publish("same", "same");
        deadLetter("billing", "same");
        redrive("billing");
        assertThat(backlog("billing")).containsExactly("same", "same");

        seek("billing", START.toEpochMilli());

        assertThat(backlog("billing")).containsExactly("same", "same");
    }

    @Test
    void aLetterThatWasCorrectedIsAMessageOfItsOwn() {
        retainEverything();
        publish("wrong");
        deadLetter("billing", "wrong");
        PubsubMessage letter = peek("triage").get(0);
        await(broker.publish(
                topic("dead"),
                List.of(message("right")
                        .putAllAttributes(letter.getAttributesMap())
                        .build())));
        redrive("billing");

        seek("billing", START.toEpochMilli());

        assertThat(backlog("billing")).containsExactlyInAnyOrder("wrong", "right");
    }

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("serai.simulation.seeds", 4));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void anyMixAgreesWithTheModel(long seed) {
        Random random = new Random(seed * 7919);
        boolean retains = seed % 2 == 0;
        if (retains) {
            retainEverything();
        }
        RedriveModel model = new RedriveModel(retains, "billing", "audit");

        for (int step = 0; step < 40; step++) {
            clock.advance(ofSeconds(1));
            String id = random.nextInt(4) == 0 ? "audit" : "billing";
            act(random, model, id, step);
            assertThat(backlog(id)).as("step %d", step).containsExactlyInAnyOrderElementsOf(model.backlog(id));
        }

        for (String id : List.of("billing", "audit")) {
            assertThat(backlog(id)).containsExactlyInAnyOrderElementsOf(model.backlog(id));
        }
    }

    private void act(Random random, RedriveModel model, String id, int step) {
        int choice = step < 2 ? 0 : random.nextInt(100);
        if (choice < 8) {
            for (String text : List.of("a" + step, "b" + step)) {
                publish(text);
                model.publish(text, clock.wallMillis());
            }
        } else if (choice < 38) {
            List<String> owed = model.backlog(id);
            if (!owed.isEmpty()) {
                String text = owed.get(random.nextInt(owed.size()));
                deadLetter(id, text);
                model.deadLetter(id, text);
            }
        } else if (choice < 58) {
            redrive(id);
            model.redrive(id, clock.wallMillis());
        } else if (choice < 68 || model.snapshots().isEmpty()) {
            snapshot("step-" + step, id);
            model.snapshot("step-" + step, id);
        } else if (choice < 82) {
            String snapshot =
                    model.snapshots().get(random.nextInt(model.snapshots().size()));
            seek(id, snapshot);
            model.seek(id, snapshot);
        } else if (choice < 93) {
            long millis = START.toEpochMilli() + 1_000L * random.nextInt(random.nextBoolean() ? 3 : step);
            seek(id, millis);
            model.seek(id, millis);
        } else if (choice < 97) {
            recreate(id);
            model.create(id);
        } else {
            restart();
        }
    }

    private void createWithDeadLetters(String id) {
        var settings = named(id);
        settings.getDeadLetterPolicyBuilder().setDeadLetterTopic(topic("dead"));
        create(settings);
    }

    private void recreate(String id) {
        await(broker.deleteSubscription(subscription(id)));
        createWithDeadLetters(id);
    }

    private void retainEverything() {
        await(broker.updateTopic(
                topicNamed("orders")
                        .setMessageRetentionDuration(Durations.fromDays(1))
                        .build(),
                FieldMask.newBuilder().addPaths("message_retention_duration").build()));
    }

    private void deadLetter(String id, String text) {
        PubsubMessage message = peek(id).stream()
                .filter(each -> each.getData().toStringUtf8().equals(text))
                .findFirst()
                .orElseThrow();
        await(broker.admin().deadLetter(subscription(id), message.getMessageId()));
    }

    private void redrive(String id) {
        await(broker.admin().redrive(Redrive.all(subscription(id))));
    }

    private void snapshot(String snapshot, String id) {
        await(broker.snapshots()
                .create(CreateSnapshotRequest.newBuilder()
                        .setName("projects/shop/snapshots/" + snapshot)
                        .setSubscription(subscription(id))
                        .build()));
    }

    private void seek(String id, String snapshot) {
        seek(id, SeekRequest.newBuilder().setSnapshot("projects/shop/snapshots/" + snapshot));
    }

    private void seek(String id, long wallMillis) {
        seek(id, SeekRequest.newBuilder().setTime(Timestamps.fromMillis(wallMillis)));
    }
}
