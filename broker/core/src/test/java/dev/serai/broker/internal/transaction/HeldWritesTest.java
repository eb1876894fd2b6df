package dev.serai.broker.internal.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Transaction;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class HeldWritesTest {
    private final MemoryBudget budget = new MemoryBudget(1_000);

    @Test
    void oneAtATimeGrowsPastTheBudgetInStepsOfAnySize() {
        HeldWrites<String> first = holding(400);
        HeldWrites<String> second = holding(100);
        first.add("over", 300);
        CompletableFuture<Void> waiting = addLater(second, 2_000);

        first.add("small", 1);
        first.add("large", 5_000);
        assertThat(usage().bytes()).isEqualTo(5_801);
        assertThat(waiting).isNotDone();

        assertThat(first.commit(CompletableFuture::completedFuture).join())
                .containsExactly("first", "over", "small", "large");
        waiting.join();
        assertThat(usage().bytes()).isEqualTo(2_100);
    }

    @Test
    void aSmallTransactionPassesALargeOneThatWaits() {
        HeldWrites<String> overdrawn = holding(2_000);
        CompletableFuture<Void> waiting = addLater(new HeldWrites<>(budget), 2_000);

        holding(100).close();

        assertThat(waiting).isNotDone();
        overdrawn.close();
        waiting.join();
    }

    @Test
    void aWaitThatLastsTooLongDropsTheTransaction() {
        HeldWrites<String> overdrawn = holding(2_000);
        HeldWrites<String> impatient = new HeldWrites<>(budget, Duration.ZERO);
        impatient.add("small", 100);

        assertThatThrownBy(() -> impatient.add("large", 2_000))
                .isInstanceOfSatisfying(
                        BrokerException.class, e -> assertThat(e.code()).isEqualTo(Code.UNAVAILABLE));

        assertThat(impatient.commit(writes -> completedFuture(true))).isCompletedExceptionally();
        overdrawn.close();
        assertThat(usage().bytes()).isZero();
    }

    @Test
    void theOtherWritersOfADroppedTransactionAreToldTheSameReason() {
        HeldWrites<String> overdrawn = holding(2_000);
        HeldWrites<String> impatient = new HeldWrites<>(budget, Duration.ZERO);
        assertThatThrownBy(() -> impatient.add("large", 2_000)).hasMessageContaining("had no room");

        assertThatThrownBy(() -> impatient.add("small", 1))
                .hasMessageContaining("had no room")
                .isInstanceOfSatisfying(
                        BrokerException.class, e -> assertThat(e.code()).isEqualTo(Code.UNAVAILABLE));
        overdrawn.close();
    }

    @Test
    void aCloseEndsAWait() {
        HeldWrites<String> overdrawn = holding(2_000);
        HeldWrites<String> second = new HeldWrites<>(budget);
        CompletableFuture<Void> waiting = addLater(second, 2_000);

        second.close();

        assertThatThrownBy(waiting::join).hasMessageContaining("has been committed or dropped");
        overdrawn.close();
    }

    @Test
    void aWritePastTheLimitFailsAtOnceAndLeavesTheRest() {
        HeldWrites<String> full = holding(Transaction.MAX_BYTES);

        assertThatThrownBy(() -> full.add("more", 1)).hasMessageContaining("the limit is 32.0 MiB");

        assertThat(full.commit(CompletableFuture::completedFuture).join()).containsExactly("first");
    }

    private HeldWrites<String> holding(long bytes) {
        HeldWrites<String> held = new HeldWrites<>(budget);
        held.add("first", bytes);
        return held;
    }

    /** Returns once the write waits for memory. */
    private CompletableFuture<Void> addLater(HeldWrites<String> held, long bytes) {
        var added = CompletableFuture.runAsync(() -> held.add("later", bytes), work -> new Thread(work).start());
        Awaitility.await().until(() -> usage().waiting() == 1);
        return added;
    }

    private MemoryBudget.Usage usage() {
        return budget.usage(MemoryUse.TRANSACTIONS);
    }
}
