package dev.serai.broker.internal.embedded;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.Delivery;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** More dead letters at one moment than a round may write. */
class DeadLetterBurstTest extends LargeBacklogFixture {

    private static final int MESSAGES = 6_000;

    @BeforeEach
    void publishBacklog() {
        create(named("billing").setDeadLetterPolicy(deadLettersToTriage()));
        publishMany(MESSAGES);
    }

    @Test
    void clientLeasesThatEndTogetherAreMovedInSeveralWritesAndEachOnce() {
        for (int attempt = 1; attempt < 5; attempt++) {
            leaseAll("billing");
            advance(DEADLINE.plus(ofSeconds(1)));
        }
        leaseAll("billing");
        int syncs = disk.syncs.get();

        advance(DEADLINE.plus(ofSeconds(1)));
        Awaitility.await().until(() -> status("billing").backlogMessages() == 0);

        assertThat(disk.syncs.get() - syncs).isGreaterThan((int) (MESSAGES * MESSAGE_BYTES / ReadQuota.BYTES));
        assertEachIsInTriageOnce();
    }

    @Test
    void closingTheBrokerMovesThoseThatStillWait() {
        giveUpOnAllInOneRound();

        restart();

        assertThat(status("billing").backlogMessages()).isZero();
        assertEachIsInTriageOnce();
    }

    @Test
    void aCrashLeavesEachMessageInOneOfTheTwoPlaces() {
        CompletableFuture<FakeDisk> halfway = new CompletableFuture<>();
        giveUpOnAllInOneRound(() -> {
            int syncs = disk.syncs.get();
            disk.beforeSync = () -> {
                if (disk.syncs.get() == syncs + 2) {
                    halfway.complete(disk.afterKill());
                }
            };
        });

        Awaitility.await().until(halfway::isDone);
        restartOn(old -> halfway.join());

        List<ReceivedMessage> letters = leaseAll("triage");
        assertThat(letters).hasSizeBetween(1, MESSAGES - 1);
        letters.addAll(leaseAll("billing"));
        assertHasEachOnce(letters);
    }

    private void giveUpOnAllInOneRound() {
        giveUpOnAllInOneRound(() -> {});
    }

    /** The calls are made on the engine's thread, so one round takes them all. */
    private void giveUpOnAllInOneRound(Runnable meanwhile) {
        var subscriber = subscribe("billing", new SubscriberOptions(MESSAGES, 1 << 30, Duration.ofHours(1)));
        List<Delivery> deliveries = new ArrayList<>();
        while (deliveries.size() < MESSAGES) {
            deliveries.addAll(pull(subscriber));
        }
        disk.beforeSync = () -> {
            disk.beforeSync = () -> {};
            deliveries.forEach(delivery -> delivery.deadLetter("no"));
            meanwhile.run();
        };
        createTopic("trigger");
    }

    private void assertEachIsInTriageOnce() {
        assertHasEachOnce(leaseAll("triage"));
    }

    private static void assertHasEachOnce(List<ReceivedMessage> messages) {
        assertThat(messages.stream()
                        .map(received -> numberOf(received.getMessage()))
                        .sorted())
                .isEqualTo(IntStream.range(0, MESSAGES).boxed().toList());
    }
}
