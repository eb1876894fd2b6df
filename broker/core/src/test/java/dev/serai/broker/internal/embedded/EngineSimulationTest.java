package dev.serai.broker.internal.embedded;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.PublishAttributes;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.embedded.store.Keys;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Drives the whole engine at random, through crashes and losses of power, and checks what must hold whichever unsynced
 * writes were lost. The delivery rules have their exact model in {@code SubscriptionModel}.
 */
class EngineSimulationTest extends BrokerFixture {

    private static final List<String> SUBSCRIPTIONS = List.of("plain", "ordered", "filtered");

    private final Map<String, Set<String>> unacked = new HashMap<>();
    private final Map<String, Subscriber> subscribers = new HashMap<>();
    private final List<Held> held = new ArrayList<>();
    private final Set<String> ids = new HashSet<>();

    /** By a message's text, the id that its publish returned, and the wall time before which it must not come. */
    private final Map<String, String> idsByText = new HashMap<>();

    private final Map<String, Long> dueByText = new HashMap<>();

    /** The message that had each deduplication id first. */
    private final Map<String, String> textsByDeduplicationId = new HashMap<>();

    private int published;

    private record Held(String subscription, Delivery delivery) {}

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("serai.simulation.seeds", 40));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void everyConfirmedMessageIsAckedOrDeadLetteredAndThenLeavesTheDisk(long seed) {
        DeadLetterPolicy deadLetters = deadLettersToTriage();
        create(named("plain").setDeadLetterPolicy(deadLetters));
        create(named("ordered").setEnableMessageOrdering(true).setRetryPolicy(backoffSeconds(1, 4)));
        create(named("filtered").setFilter("attributes:rare").setDeadLetterPolicy(deadLetters));
        SUBSCRIPTIONS.forEach(id -> unacked.put(id, new HashSet<>()));
        Random random = new Random(seed);

        for (int step = 0; step < 150; step++) {
            act(random);
        }
        drain();

        assertThat(topicStatus("orders").published()).as("seed %d", seed).isEqualTo(ids.size());
        assertThat(unacked).as("seed %d", seed).allSatisfy((id, texts) -> assertThat(texts)
                .isEmpty());
        Awaitility.await().alias("seed " + seed).pollInterval(MOMENT).untilAsserted(() -> assertThat(List.of(
                        Keys.CHUNK,
                        Keys.CHUNK_HEADER,
                        Keys.UNACKED,
                        Keys.ATTEMPTS,
                        Keys.SCHEDULED,
                        Keys.SCHEDULED_OFFSET))
                .allMatch(table -> disk.count(table) == 0));
        assertThat(SUBSCRIPTIONS).as("seed %d", seed).allMatch(id -> status(id).backlogBytes() == 0);
        assertThat(topicStatus("orders").storedBytes()).as("seed %d", seed).isZero();
    }

    private void act(Random random) {
        int choice = random.nextInt(100);
        if (choice < 15) {
            publishSome(random);
        } else if (choice < 45) {
            start(SUBSCRIPTIONS.get(random.nextInt(SUBSCRIPTIONS.size())), 1 + random.nextInt(60));
        } else if (choice < 85) {
            for (int n = random.nextInt(40); n > 0 && !held.isEmpty(); n--) {
                settleOne(held.remove(random.nextInt(held.size())), random.nextInt(10));
            }
        } else if (choice < 87) {
            clock.jump(ofSeconds(random.nextInt(40) - 20));
        } else if (choice < 94) {
            advance(ofSeconds(random.nextInt(15)));
        } else {
            restartOn(old -> old.afterPowerLoss(random.nextDouble()));
            held.clear();
            subscribers.clear();
        }
    }

    private void publishSome(Random random) {
        PubsubMessage.Builder[] batch = new PubsubMessage.Builder[1 + random.nextInt(random.nextBoolean() ? 3 : 100)];
        boolean plain = random.nextInt(3) == 0;
        List<String> storedAs = new ArrayList<>();
        for (int i = 0; i < batch.length; i++) {
            String text = Integer.toString(published++);
            batch[i] = message(text).setOrderingKey("key-" + random.nextInt(30));
            if (random.nextInt(8) == 0) {
                batch[i].putAttributes("rare", "");
            }
            storedAs.add(plain ? text : addOptions(batch[i], text, random));
            if (storedAs.get(i).equals(text)) {
                unacked.get("plain").add(text);
                unacked.get("ordered").add(text);
                if (batch[i].containsAttributes("rare")) {
                    unacked.get("filtered").add(text);
                }
            }
        }
        List<String> returned = publish(batch);
        for (int i = 0; i < batch.length; i++) {
            String first = idsByText.putIfAbsent(storedAs.get(i), returned.get(i));
            assertThat(first == null ? ids.add(returned.get(i)) : first.equals(returned.get(i)))
                    .isTrue();
        }
    }

    /** Returns the text of the message that the broker is to keep for this one. */
    private String addOptions(PubsubMessage.Builder message, String text, Random random) {
        if (random.nextInt(3) == 0) {
            long due = clock.wallMillis() + random.nextInt(-5_000, 60_000);
            message.putAttributes(
                    PublishAttributes.DELIVER_AT, Instant.ofEpochMilli(due).toString());
            dueByText.put(text, due);
        }
        if (random.nextInt(3) != 0) {
            return text;
        }
        String id = "id-" + random.nextInt(100);
        message.putAttributes(PublishAttributes.DEDUPLICATION_ID, id);
        return textsByDeduplicationId.computeIfAbsent(id, unused -> text);
    }

    private void start(String id, int max) {
        Subscriber subscriber = subscribers.computeIfAbsent(
                id, unused -> subscribe(id, new SubscriberOptions(40, 1 << 20, ofSeconds(20))));
        for (Delivery delivery : pull(subscriber, max)) {
            // A duplicate's text has no id.
            assertThat(delivery.messageId()).isEqualTo(idsByText.get(text(delivery)));
            assertThat(Timestamps.toMillis(delivery.message().getPublishTime()))
                    .isGreaterThanOrEqualTo(dueByText.getOrDefault(text(delivery), 0L));
            held.add(new Held(id, delivery));
        }
    }

    private void settleOne(Held one, int how) {
        Delivery delivery = one.delivery();
        switch (how) {
            case 0 -> delivery.release();
            case 1 -> delivery.deadLetter("no");
            case 2, 3 -> delivery.nack("no");
            default -> {
                if (delivery.ack()) {
                    unacked.get(one.subscription()).remove(text(delivery));
                }
            }
        }
    }

    private void drain() {
        for (int pass = 0;
                pass < 2_000
                        && SUBSCRIPTIONS.stream()
                                .anyMatch(id -> status(id).backlogMessages()
                                                + status(id).scheduledMessages()
                                        > 0);
                pass++) {
            SUBSCRIPTIONS.forEach(id -> start(id, Integer.MAX_VALUE));
            held.forEach(one -> settleOne(one, 9));
            held.clear();
            advance(ofSeconds(1));
        }
        Subscriber triage = subscribe("triage");
        for (List<Delivery> letters = pull(triage); !letters.isEmpty(); letters = pull(triage)) {
            for (Delivery letter : letters) {
                String source = letter.message().getAttributesOrThrow(DeadLetterAttributes.SUBSCRIPTION);
                unacked.get(source).remove(text(letter));
                letter.ack();
            }
        }
    }
}
