package dev.serai.broker.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.CallLimit;
import dev.serai.broker.internal.concurrent.Callbacks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BackpressureTest {

    private final MemoryBudget budget = new MemoryBudget(1 << 20);
    private final Backpressure backpressure = new Backpressure(budget);

    @Test
    void aPublishFromACallbackNeverWaitsForACallButMakesOthersWait() throws Exception {
        List<Backpressure.Permit> outside = Stream.generate(() -> backpressure.admit(0))
                .limit(CallLimit.MAX_UNANSWERED_CALLS)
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

    @ParameterizedTest
    @ValueSource(ints = {1, 100_000, 10_000_000})
    void aKeyThatIsNotWrittenTimesOutAndLeavesRoomForAnother(int size) {
        budget.setCapacity(64 << 20);
        Backpressure byTopic = new Backpressure(budget, 4 << 20, Duration.ZERO);
        List<Reservation> unwritten = new ArrayList<>();

        assertThatExceptionOfType(BrokerException.class)
                .isThrownBy(() -> {
                    for (int call = 0; call < CallLimit.MAX_UNANSWERED_CALLS; call++) {
                        unwritten.add(byTopic.reserve("slow", size));
                    }
                })
                .returns(Code.UNAVAILABLE, BrokerException::code);
        byTopic.reserve("other", size).close();

        assertThat(unwritten).hasSizeBetween(1, CallLimit.MAX_UNANSWERED_CALLS / 2);
        unwritten.forEach(Reservation::close);
        assertThat(budget.usage(MemoryUse.PUBLISHING))
                .returns(0L, MemoryBudget.Usage::bytes)
                .returns(0, MemoryBudget.Usage::waiting);
    }

    private static Thread startAndAwaitWaiting(Runnable publish) {
        Thread publisher = new Thread(publish);
        publisher.start();
        await().until(() ->
                EnumSet.of(Thread.State.WAITING, Thread.State.TIMED_WAITING).contains(publisher.getState()));
        return publisher;
    }
}
