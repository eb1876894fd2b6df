package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.SeekRequest;
import dev.serai.broker.internal.embedded.store.Keys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Seeks, snapshots, deletions and kills at random, while the log is swept and thinned. Publishes do not wait for the
 * seeks before them. Each backlog must be exactly that of a model in which every call takes effect at once.
 */
class SeekSimulationTest extends LargeBacklogFixture {

    /** A subscription gets the messages whose numbers are multiples of its own. */
    private static final List<Integer> DIVISORS = List.of(1, 2, 17);

    private static final String SNAPSHOT = "projects/shop/snapshots/only";

    private final List<PubsubMessage> published = new ArrayList<>();
    private final Map<Integer, Set<Integer>> backlogs = new HashMap<>();
    private final List<CompletableFuture<?>> calls = new ArrayList<>();
    private Set<Integer> snapshot;

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("serai.simulation.seeds", 6));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void everyBacklogIsThatOfTheModelAndNothingStaysOnDisk(long seed) {
        Random random = new Random(seed);
        DIVISORS.forEach(this::createSubscription);

        for (int step = 0; step < 80; step++) {
            act(random, DIVISORS.get(random.nextInt(DIVISORS.size())));
        }

        deleteSnapshot();
        DIVISORS.forEach(divisor -> checkAndAck(divisor, random, 1));
        Awaitility.await()
                .pollInterval(MOMENT)
                .until(() -> disk.count(Keys.CHUNK) + disk.count(Keys.CHUNK_HEADER) == 0);
        assertThat(topicStatus("orders").storedBytes()).isZero();
    }

    private void act(Random random, int divisor) {
        switch (random.nextInt(16)) {
            case 0, 1, 2, 3 -> publishSome(random);
            case 4, 5, 6, 7 -> checkAndAck(divisor, random, 0.9);
            case 8, 9, 10 -> clock.advance(ofSeconds(10));
            case 11 -> {
                deleteSnapshot();
                takeSnapshot(divisor);
            }
            case 12, 13 -> seek(divisor);
            case 14 -> {
                awaitCalls();
                await(broker.deleteSubscription(nameOf(divisor)));
                createSubscription(divisor);
            }
            default -> {
                awaitCalls();
                kill();
            }
        }
    }

    private void createSubscription(int divisor) {
        create(named("every" + divisor).setFilter(divisor == 1 ? "" : "attributes:every" + divisor));
        backlogs.put(divisor, new TreeSet<>());
    }

    private void publishSome(Random random) {
        int first = published.size();
        for (int number :
                IntStream.rangeClosed(first, first + random.nextInt(150)).toArray()) {
            PubsubMessage.Builder message = message(number + " ".repeat(random.nextInt(30_000)));
            for (int divisor : DIVISORS) {
                if (number % divisor == 0) {
                    message.putAttributes("every" + divisor, "");
                    backlogs.get(divisor).add(number);
                }
            }
            published.add(message.build());
            if (snapshot != null) {
                snapshot.add(number);
            }
        }
        calls.add(broker.publish(topic("orders"), List.copyOf(published.subList(first, published.size()))));
    }

    private void takeSnapshot(int divisor) {
        await(broker.snapshots()
                .create(CreateSnapshotRequest.newBuilder()
                        .setName(SNAPSHOT)
                        .setSubscription(nameOf(divisor))
                        .build()));
        snapshot = new TreeSet<>(backlogs.get(divisor));
    }

    private void deleteSnapshot() {
        if (snapshot != null) {
            calls.add(broker.snapshots().delete(SNAPSHOT));
            snapshot = null;
        }
    }

    /** With no snapshot it seeks to the start, which without retention leaves the backlog as it is. */
    private void seek(int divisor) {
        SeekRequest.Builder request = SeekRequest.newBuilder().setSubscription(nameOf(divisor));
        if (snapshot == null) {
            request.setTime(Timestamps.EPOCH);
        } else {
            request.setSnapshot(SNAPSHOT);
            backlogs.put(divisor, new TreeSet<>(snapshot));
            backlogs.get(divisor).removeIf(number -> number % divisor != 0);
        }
        calls.add(broker.seek(request.build()));
    }

    private void checkAndAck(int divisor, Random random, double share) {
        Set<Integer> backlog = backlogs.get(divisor);
        assertThat(status("every" + divisor).backlogBytes())
                .isEqualTo(backlog.stream()
                        .mapToLong(number -> published.get(number).getSerializedSize())
                        .sum());
        List<ReceivedMessage> received = leaseAll("every" + divisor);
        assertThat(received.stream().map(one -> numberOf(one.getMessage())).sorted())
                .isEqualTo(List.copyOf(backlog));
        for (ReceivedMessage one : received) {
            List<String> ackId = List.of(one.getAckId());
            if (random.nextDouble() < share) {
                backlog.remove(numberOf(one.getMessage()));
                calls.add(broker.pulls().acknowledge(nameOf(divisor), ackId));
            } else {
                calls.add(broker.pulls().modifyAckDeadline(nameOf(divisor), ackId, Duration.ZERO));
            }
        }
    }

    private void awaitCalls() {
        calls.forEach(call -> await(call));
        calls.clear();
    }

    private static String nameOf(int divisor) {
        return subscription("every" + divisor);
    }
}
