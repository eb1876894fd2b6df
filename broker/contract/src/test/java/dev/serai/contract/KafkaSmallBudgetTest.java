package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Many subscriptions on one node, whose process has a memory budget far below their backlogs. */
@Isolated
class KafkaSmallBudgetTest extends KafkaFixture {

    private static final long CAPACITY = 8 << 20;
    private static final SubscriberOptions ONE_AT_A_TIME = new SubscriberOptions(1, 1 << 20, ofHours(1));

    private final MemoryBudget budget = MemoryBudget.ofProcess();
    private final long usualCapacity = budget.capacity();

    @BeforeEach
    void shrinkBudget() {
        budget.setCapacity(CAPACITY);
    }

    @AfterEach
    void allIsGivenBack() {
        try {
            broker.close();
            eventually(() -> readBytes() == 0 && budget.usage(MemoryUse.READS).waiting() == 0);
        } finally {
            budget.setCapacity(usualCapacity);
        }
    }

    @Test
    void backlogsAreReadWithinTheBudgetPastConsumersThatTakeNothingAndOnNoMoreThreads() {
        List<String> stuck = createAll("stuck", 8);
        List<String> working = createAll("working", 8);
        int count = 400;
        publish(IntStream.range(0, count).mapToObj(n -> padded(n, 10_000)).toList());
        take(subscribe(stuck.get(0), ONE_AT_A_TIME), 1);
        long threads = kafkaThreads();

        stuck.stream().skip(1).forEach(id -> subscribe(id, ONE_AT_A_TIME));
        List<Subscriber> subscribers = working.stream().map(this::subscribe).toList();
        List<List<String>> received = subscribers.stream()
                .<List<String>>map(unused -> new ArrayList<>())
                .toList();
        AtomicLong peak = new AtomicLong();
        eventually(() -> {
            for (int n = 0; n < subscribers.size(); n++) {
                for (Delivery delivery : receive(subscribers.get(n), count, Duration.ZERO)) {
                    received.get(n).add(text(delivery).strip());
                    delivery.ack();
                }
                peak.accumulateAndGet(readBytes(), Math::max);
            }
            return received.stream().allMatch(texts -> texts.size() >= count);
        });

        assertThat(received)
                .allSatisfy(texts -> assertThat(texts).hasSize(count).doesNotHaveDuplicates());
        assertThat(peak).hasValueBetween(1L, CAPACITY + (1 << 20));
        assertThat(kafkaThreads()).isLessThanOrEqualTo(threads);
    }

    @Test
    void keysStayInOrderWhenPagesAreDroppedAndReadAgain() {
        List<String> ids = IntStream.range(0, 8).mapToObj(n -> "ordered" + n).toList();
        ids.forEach(id -> create(named(id).setEnableMessageOrdering(true)));
        int keys = 8;
        int count = 800;
        publish(IntStream.range(0, count)
                .mapToObj(n -> padded(n / keys, 10_000).toBuilder()
                        .setOrderingKey("k" + n % keys)
                        .build())
                .toList());
        List<Subscriber> subscribers = ids.stream().map(this::subscribe).toList();
        Multiset<String> received = HashMultiset.create();

        eventually(
                () -> {
                    for (int n = 0; n < subscribers.size(); n++) {
                        for (Delivery delivery : receive(subscribers.get(n), keys, Duration.ZERO)) {
                            int earlier = received.add(n + delivery.message().getOrderingKey(), 1);
                            assertThat(text(delivery).strip()).isEqualTo(Integer.toString(earlier));
                            delivery.ack();
                        }
                    }
                    return received.size() == subscribers.size() * count;
                },
                Duration.ofMillis(1));
    }

    @Test
    void aMessageLargerThanTheBudgetIsCountedAndDeliveredWhileAnotherSubscriptionHasItAndTakesNothing() {
        create(named("stuck"));
        create(named("billing"));
        publishKeyed("A-first");
        publish(List.of(padded(1, 9_900_000).toBuilder().setOrderingKey("A").build()));
        take(subscribe("stuck", ONE_AT_A_TIME), 1);
        eventually(() -> readBytes() > CAPACITY);

        assertThat(status("billing").backlogMessages()).isEqualTo(2);
        Subscriber subscriber = subscribe("billing");
        take(subscriber, 1).get(0).ack();

        assertThat(text(take(subscriber, 1).get(0))).hasSize(9_900_001);
    }

    private List<String> createAll(String prefix, int count) {
        List<String> ids = IntStream.range(0, count).mapToObj(n -> prefix + n).toList();
        ids.stream()
                .map(id -> broker.createSubscription(named(id).build()))
                .toList()
                .forEach(created -> await(created));
        return ids;
    }

    private long readBytes() {
        return budget.usage(MemoryUse.READS).bytes();
    }

    private static PubsubMessage padded(int number, int padding) {
        return message(number + " ".repeat(padding)).build();
    }

    /** The node's own and those of its consumers' heartbeats. */
    private static long kafkaThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("serai-kafka-") || name.contains("heartbeat-thread"))
                .count();
    }
}
