package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.SetMultimap;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.Delivery;
import dev.serai.broker.Pulls;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.embedded.store.Keys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Pull streams and subscribers together, with late and repeated acks, dead letters, pauses, power losses and failed writes. */
@Isolated // It asserts on the log, to which every broker in the JVM writes.
class PullSimulationTest extends BrokerFixture {

    private static final List<String> SUBSCRIPTIONS = List.of("plain", "ordered", "once");
    private static final int STEPS = 200;

    private record Pulled(String subscription, ReceivedMessage received) {}

    private record Running(String subscription, Delivery delivery) {}

    /** For each subscription, the texts that no consumer has acked. */
    private final SetMultimap<String, String> unacked = HashMultimap.create();

    private final Set<String> confirmedExactlyOnce = new HashSet<>();
    private final ListMultimap<String, String> publishedByKey = ArrayListMultimap.create();
    private final Map<String, Pulls.Stream> streams = new HashMap<>();
    private final Map<String, Subscriber> subscribers = new HashMap<>();

    /** Nothing leaves this list, so its ack ids are also used late, and twice. */
    private final List<Pulled> pulled = new ArrayList<>();

    private final List<Running> running = new ArrayList<>();
    private final Set<String> paused = new HashSet<>();
    private Random random;
    private int failedSyncs;

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("serai.simulation.seeds", 20));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void nothingIsLostReorderedOrLeaked(long seed) {
        random = new Random(seed);
        DeadLetterPolicy deadLetters = deadLettersToTriage();
        create(named("plain").setDeadLetterPolicy(deadLetters));
        create(named("ordered").setEnableMessageOrdering(true));
        create(named("once")
                .setEnableExactlyOnceDelivery(true)
                .setEnableMessageOrdering(true)
                .setDeadLetterPolicy(deadLetters));

        for (int step = 0; step < STEPS; step++) {
            step(SUBSCRIPTIONS.get(random.nextInt(SUBSCRIPTIONS.size())), random.nextInt(100));
        }
        drain();

        for (Delivery letter : pull(subscribe("triage"))) {
            unacked.remove(letter.message().getAttributesOrThrow(DeadLetterAttributes.SUBSCRIPTION), text(letter));
        }
        assertThat(unacked.entries()).isEmpty();
        assertThat(SUBSCRIPTIONS.stream().map(this::status))
                .allMatch(left -> left.backlogMessages() == 0 && left.backlogBytes() == 0 && left.inFlight() == 0);
        assertThat(List.of(Keys.PULLED, Keys.ATTEMPTS, Keys.LAST_ERROR)).allMatch(table -> disk.count(table) == 0);
        // The engine recovers from any failure, which would hide a broken invariant.
        assertThat(logged)
                .filteredOn(line -> line != null && line.contains("The store failed"))
                .allMatch(line -> line.contains("fsync failed"));
    }

    private void step(String id, int percentile) {
        if (percentile < 10) {
            publishSome();
        } else if (percentile < 35) {
            pullBatch(id, 1 + random.nextInt(10));
        } else if (percentile < 42) {
            startDeliveries(id);
        } else if (percentile < 46) {
            Optional.ofNullable(subscribers.remove(id)).ifPresent(Subscriber::close);
        } else if (percentile < 72) {
            for (int left = random.nextInt(8); left > 0 && !pulled.isEmpty(); left--) {
                settleAtRandom(pulled.get(Math.max(0, pulled.size() - 1 - random.nextInt(25))));
            }
        } else if (percentile < 80) {
            for (int left = random.nextInt(4); left > 0 && !running.isEmpty(); left--) {
                settleAtRandom(running.remove(random.nextInt(running.size())));
            }
        } else if (percentile < 84) {
            setPaused(id, random.nextInt(3) == 0);
        } else if (percentile < 93) {
            advance(Duration.ofSeconds(random.nextInt(15)));
        } else if (percentile < 96) {
            Optional.ofNullable(streams.remove(id)).ifPresent(stream -> stream.abandon(Duration.ofSeconds(1)));
        } else if (percentile < 98) {
            restartOn(old -> old.afterPowerLoss(random.nextDouble()));
            running.clear();
            subscribers.clear();
            streams.clear();
        } else {
            failASync();
        }
    }

    private void publishSome() {
        for (int left = 1 + random.nextInt(8); left > 0; left--) {
            String text = Integer.toString(publishedByKey.size());
            String key = random.nextInt(4) == 0 ? "" : "k" + random.nextInt(3);
            publish(message(text).setOrderingKey(key));
            publishedByKey.put(key, text);
            SUBSCRIPTIONS.forEach(id -> unacked.put(id, text));
        }
    }

    private void setPaused(String id, boolean pause) {
        if (pause) {
            await(broker.admin().pause(subscription(id)));
            paused.add(id);
        } else {
            await(broker.admin().resume(subscription(id)));
            paused.remove(id);
        }
    }

    private void failASync() {
        // The engine reopens its store at most once a second.
        advance(Duration.ofSeconds(2));
        disk.failNextSync();
        Topic any = Topic.newBuilder().setName(topic("any" + failedSyncs++)).build();
        refusal(Code.UNAVAILABLE, broker.createTopic(any));
        streams.clear();
        Awaitility.await().pollInterval(MOMENT).until(() -> broker.health().state() == BrokerHealth.State.UP);
    }

    private void drain() {
        SUBSCRIPTIONS.forEach(id -> setPaused(id, false));
        running.forEach(this::ack);
        subscribers.values().forEach(Subscriber::close);
        for (int turn = 0;
                turn < 500 && SUBSCRIPTIONS.stream().anyMatch(id -> status(id).backlogMessages() > 0);
                turn++) {
            pulled.clear();
            SUBSCRIPTIONS.forEach(id -> pullBatch(id, 100));
            pulled.forEach(this::ack);
            advance(Duration.ofSeconds(5));
        }
    }

    private void pullBatch(String id, int max) {
        Pulls.Stream stream =
                streams.computeIfAbsent(id, unused -> await(broker.pulls().open(subscription(id), 12, 1 << 20)));
        Set<String> earlierInBatch = new HashSet<>();
        for (ReceivedMessage received : await(stream.next(max, 1 << 20, Duration.ofSeconds(10), false))) {
            checkMayCome(id, received.getMessage(), earlierInBatch);
            earlierInBatch.add(received.getMessage().getData().toStringUtf8());
            pulled.add(new Pulled(id, received));
        }
    }

    private void startDeliveries(String id) {
        Subscriber subscriber = subscribers.computeIfAbsent(
                id, unused -> subscribe(id, new SubscriberOptions(3, 1 << 20, Duration.ofSeconds(20))));
        for (Delivery delivery : pull(subscriber)) {
            checkMayCome(id, delivery.message(), Set.of());
            running.add(new Running(id, delivery));
        }
    }

    private void checkMayCome(String id, PubsubMessage message, Set<String> earlierInBatch) {
        assertThat(paused).doesNotContain(id);
        String text = message.getData().toStringUtf8();
        if (id.equals("once")) {
            assertThat(confirmedExactlyOnce).doesNotContain(text);
        }
        if (id.equals("ordered") && !message.getOrderingKey().isEmpty()) {
            List<String> ofKey = publishedByKey.get(message.getOrderingKey());
            assertThat(ofKey.subList(0, ofKey.indexOf(text)))
                    .allMatch(earlier -> !unacked.containsEntry(id, earlier) || earlierInBatch.contains(earlier));
        }
    }

    private void settleAtRandom(Pulled message) {
        String name = subscription(message.subscription());
        List<String> ackId = List.of(message.received().getAckId());
        switch (random.nextInt(7)) {
            case 0 -> await(broker.pulls().release(name, ackId));
            case 1, 2 -> await(broker.pulls().modifyAckDeadline(name, ackId, Duration.ZERO));
            case 3 -> await(broker.pulls().modifyAckDeadline(name, ackId, Duration.ofSeconds(20)));
            default -> ack(message);
        }
    }

    private void settleAtRandom(Running message) {
        switch (random.nextInt(6)) {
            case 0 -> message.delivery().release();
            case 1 -> message.delivery().deadLetter("no");
            case 2 -> message.delivery().nack("no");
            default -> ack(message);
        }
    }

    private void ack(Pulled message) {
        String id = message.subscription();
        Set<String> refused = await(broker.pulls()
                .acknowledge(subscription(id), List.of(message.received().getAckId())));
        if (refused.isEmpty()) {
            String text = message.received().getMessage().getData().toStringUtf8();
            unacked.remove(id, text);
            if (id.equals("once")) {
                confirmedExactlyOnce.add(text);
            }
        }
    }

    private void ack(Running message) {
        if (message.delivery().ack()) {
            unacked.remove(message.subscription(), text(message.delivery()));
        }
    }
}
