package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.Transaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Drives a pipeline of two transacted stages at random, through leases that end, failed fsyncs and losses of power.
 * The first stage splits each order in two and copies it to an audit topic, and the second passes the parts on.
 */
class PipelineSimulationTest extends BrokerFixture {
    private static final List<String> STAGES = List.of("orders", "parts");

    /** The texts that were published to the first topic, by ordering key. */
    private final ListMultimap<String, String> orders = ArrayListMultimap.create();

    private final Map<String, Subscriber> subscribers = new HashMap<>();
    private final List<Open> open = new ArrayList<>();

    private record Open(Transaction transaction, List<Delivery> deliveries) {}

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("dev.serai.broker.internal.embedded.EngineSimulationTest#seeds")
    void losesAndRepeatsNothingAndKeepsTheOrderOfEachKey(long seed) {
        List.of("parts", "shipped", "audit").forEach(this::createTopic);
        for (String id : List.of("orders", "parts", "shipped", "audit")) {
            create(named(id).setTopic(topic(id)).setEnableMessageOrdering(STAGES.contains(id)));
        }
        Random random = new Random(seed);

        for (int step = 0; step < 120; step++) {
            act(random);
        }
        drain();

        ListMultimap<String, String> parts = ArrayListMultimap.create();
        orders.forEach((key, text) -> parts.putAll(key, List.of(text + "a", text + "b")));
        assertThat(byKey("audit")).as("seed %d", seed).isEqualTo(orders);
        assertThat(byKey("shipped")).as("seed %d", seed).isEqualTo(parts);
    }

    private void act(Random random) {
        int choice = random.nextInt(100);
        if (choice < 10) {
            publishSome(random);
        } else if (choice < 50) {
            begin(STAGES.get(random.nextInt(STAGES.size())), 1 + random.nextInt(3));
        } else if (choice < 54) {
            advance(ofSeconds(random.nextInt(15)));
        } else if (choice < 57) {
            crash(random, null);
        } else if (!open.isEmpty()) {
            end(open.remove(random.nextInt(open.size())), random);
        }
    }

    private void publishSome(Random random) {
        for (int n = 1 + random.nextInt(6); n > 0; n--) {
            String key = "key-" + random.nextInt(8);
            String text = Integer.toString(orders.size());
            publish(message(text).setOrderingKey(key));
            orders.put(key, text);
        }
    }

    private void begin(String stage, int max) {
        Subscriber subscriber = subscribers.computeIfAbsent(
                stage, unused -> subscribe(stage, new SubscriberOptions(20, 1 << 20, ofSeconds(12))));
        List<Delivery> deliveries = pull(subscriber, max);
        if (deliveries.isEmpty()) {
            return;
        }
        Transaction transaction = broker.newTransaction();
        for (Delivery delivery : deliveries) {
            if (stage.equals("orders")) {
                transaction.publish(topic("parts"), List.of(next(delivery, "a"), next(delivery, "b")));
            }
            transaction.publish(topic(stage.equals("orders") ? "audit" : "shipped"), List.of(next(delivery, "")));
            transaction.ack(delivery);
        }
        open.add(new Open(transaction, deliveries));
    }

    private static PubsubMessage next(Delivery delivery, String suffix) {
        return message(text(delivery) + suffix)
                .setOrderingKey(delivery.message().getOrderingKey())
                .build();
    }

    private void end(Open one, Random random) {
        switch (random.nextInt(12)) {
            case 0 -> {
                one.transaction().close();
                one.deliveries().forEach(delivery -> delivery.nack("no"));
            }
            case 1 -> {
                one.deliveries().get(0).release();
                refusal(Code.ABORTED, one.transaction().commit());
                one.deliveries().forEach(Delivery::release);
            }
            case 2 -> crash(random, one);
            case 3 -> commitOnFailingDisk(one);
            default -> commit(one);
        }
    }

    private void commit(Open one) {
        CompletableFuture<?> committed = one.transaction().commit();
        if (committed.handle((ids, failure) -> failure != null).join()) {
            one.deliveries().forEach(delivery -> delivery.nack("refused"));
        }
    }

    private void commitOnFailingDisk(Open one) {
        // The store is reopened at most once a second.
        advance(ofSeconds(1));
        disk.failNextSync();
        commit(one);
        disk.beforeSync = () -> {};
    }

    /** Cuts the power, just before the fsync of a commit if one is given. */
    private void crash(Random random, Open committing) {
        double spared = random.nextDouble();
        AtomicReference<FakeDisk> beforeFsync = new AtomicReference<>();
        if (committing != null) {
            settle();
            FakeDisk current = disk;
            current.beforeSync = () -> beforeFsync.compareAndSet(null, current.afterPowerLoss(spared));
            commit(committing);
        }
        restartOn(old -> beforeFsync.get() != null ? beforeFsync.get() : old.afterPowerLoss(spared));
        open.forEach(one -> one.transaction().close());
        open.clear();
        subscribers.clear();
    }

    private void drain() {
        for (int pass = 0;
                pass < 2_000 && STAGES.stream().anyMatch(id -> status(id).backlogMessages() > 0);
                pass++) {
            STAGES.forEach(stage -> begin(stage, Integer.MAX_VALUE));
            open.forEach(this::commit);
            open.clear();
            advance(ofSeconds(1));
        }
    }

    /** What a topic got, in the order of its log. */
    private ListMultimap<String, String> byKey(String id) {
        ListMultimap<String, String> texts = ArrayListMultimap.create();
        for (var peeked : await(broker.admin().peek(subscription(id), 1_000))) {
            texts.put(
                    peeked.message().getOrderingKey(),
                    peeked.message().getData().toStringUtf8());
        }
        return texts;
    }
}
