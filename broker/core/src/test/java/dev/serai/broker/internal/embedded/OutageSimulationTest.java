package dev.serai.broker.internal.embedded;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A consumer's dependency comes and goes at random, while its deliveries end in any order. Some messages do not need the
 * dependency, and some always fail as if it were down. {@code -Dserai.simulation.seeds=N} runs more.
 */
class OutageSimulationTest extends BrokerFixture {

    private enum Kind {
        NEEDS_DEPENDENCY,
        INDEPENDENT,
        POISONED
    }

    private final List<Kind> kinds = new ArrayList<>();
    private final Set<Integer> unacked = new HashSet<>();
    private final Map<String, Integer> lastOfKey = new HashMap<>();
    private final List<Delivery> running = new ArrayList<>();
    private Random random;
    private Subscriber subscriber;
    private boolean down;
    private int failures;

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("serai.simulation.seeds", 20));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void noAttemptIsUsedAndAllThatCanSucceedDoes(long seed) {
        random = new Random(seed);
        create(named("billing").setEnableMessageOrdering(true).setDeadLetterPolicy(deadLettersToTriage()));
        subscriber = subscribe("billing", new SubscriberOptions(1 + random.nextInt(8), 1 << 20, ofHours(24)));
        for (int step = 0; step < 300; step++) {
            step();
        }

        down = false;
        subscriber.resume();
        // Each poisoned message can make a probe fail, and a release is paced for up to a minute.
        runFor(60 + 10 * 2 * (int) kinds.stream().filter(Kind.POISONED::equals).count() + 10);
        assertThat(unacked).allMatch(number -> kinds.get(number) == Kind.POISONED);

        runFor(120);
        publishOne(Kind.NEEDS_DEPENDENCY);
        runFor(60);
        failures = 0;
        runFor(120);
        assertThat(failures).as("paced failures").isLessThanOrEqualTo(14 + 3 * unacked.size());
        assertThat(unacked).allMatch(number -> kinds.get(number) == Kind.POISONED);
        assertThat(status("billing").backlogMessages()).isEqualTo(unacked.size());
        assertThat(status("billing").deadLettered()).isZero();
    }

    private void step() {
        int choice = random.nextInt(100);
        if (choice < 15) {
            publishOne(random.nextInt(15) == 0 ? Kind.POISONED : Kind.values()[random.nextInt(4) / 3]);
        } else if (choice < 45) {
            running.addAll(pull(subscriber, 1 + random.nextInt(3)));
        } else if (choice < 75 && !running.isEmpty()) {
            finish(running.remove(random.nextInt(running.size())));
        } else if (choice < 92) {
            advance(ofMillis(random.nextInt(5_000)));
        } else if (choice < 96) {
            down = !down;
        } else if (choice < 97) {
            subscriber.pause();
        } else {
            subscriber.resume();
        }
    }

    private void publishOne(Kind kind) {
        String key = kind == Kind.POISONED || random.nextBoolean() ? "" : "k" + random.nextInt(3);
        unacked.add(kinds.size());
        publish(message(Integer.toString(kinds.size())).setOrderingKey(key));
        kinds.add(kind);
    }

    private void runFor(int seconds) {
        for (int second = 0; second < seconds; second++) {
            do {
                running.forEach(this::finish);
                running.clear();
            } while (running.addAll(pull(subscriber)));
            advance(ofSeconds(1));
        }
    }

    private void finish(Delivery delivery) {
        int number = Integer.parseInt(text(delivery));
        Kind kind = kinds.get(number);
        assertThat(delivery.attempt()).isEqualTo(1);
        if (kind == Kind.POISONED || (down && kind == Kind.NEEDS_DEPENDENCY)) {
            failures++;
            assertThat(delivery.releaseAndPause("down")).isTrue();
            return;
        }
        assertThat(delivery.ack() && unacked.remove(number)).isTrue();
        String key = delivery.message().getOrderingKey();
        if (!key.isEmpty()) {
            assertThat(number).isGreaterThan(lastOfKey.getOrDefault(key, -1));
            lastOfKey.put(key, number);
        }
    }
}
