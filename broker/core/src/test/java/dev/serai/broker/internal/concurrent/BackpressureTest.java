package dev.serai.broker.internal.concurrent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BackpressureTest {

    private final MemoryBudget budget = new MemoryBudget(1 << 20);
    private final Backpressure backpressure = new Backpressure(budget);

    @Test
    void aPublishFromACallbackNeverWaitsForACallButMakesOthersWait() throws Exception {
        List<Backpressure.Permit> outside = Stream.generate(() -> backpressure.admit(0))
                .limit(Backpressure.MAX_UNANSWERED_CALLS)
                .toList();
        Backpressure.Permit nested = CompletableFuture.supplyAsync(() -> backpressure.admit(0), new Callbacks())
                .get();
        outside.get(0).answered();

        FutureTask<Backpressure.Permit> next = new FutureTask<>(() -> backpressure.admit(0));
        startAndAwaitWaiting(next);
        nested.answered();

        assertThat(next.get()).isNotNull();
    }

    @Test
    void aSmallPublishPassesALargeOneThatWaits() throws Exception {
        Backpressure.Permit first = backpressure.admit(1 << 20);
        FutureTask<Backpressure.Permit> second = new FutureTask<>(() -> backpressure.admit(1 << 20));
        startAndAwaitWaiting(second);

        backpressure.admit(100).written();

        assertThat(second).isNotDone();
        first.written();
        assertThat(second.get()).isNotNull();
    }

    @Test
    void anInterruptedPublisherHoldsNothing() {
        Backpressure.Permit first = backpressure.admit(1 << 20);
        FutureTask<Backpressure.Permit> second = new FutureTask<>(() -> backpressure.admit(1 << 20));

        startAndAwaitWaiting(second).interrupt();

        assertThat(second)
                .failsWithin(Duration.ofMinutes(1))
                .withThrowableThat()
                .withCauseInstanceOf(BrokerException.class);
        first.written();
        assertThat(budget.usage(MemoryUse.PUBLISHING)).isEqualTo(new MemoryBudget.Usage(0, 0, 1));
    }

    private static Thread startAndAwaitWaiting(Runnable publish) {
        Thread publisher = new Thread(publish);
        publisher.start();
        await().until(() -> publisher.getState() == Thread.State.WAITING);
        return publisher;
    }
}
