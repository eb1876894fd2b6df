package dev.serai.server.transport;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import dev.serai.broker.ManualClock;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.server.api.ServerTimeouts;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class CallRegistryTest {

    @Test
    void aCloseFreesTheMemoryOfACallThatItsEventLoopNeverEnded() {
        MemoryBudget budget = new MemoryBudget(64 << 20);
        HttpStream stream =
                Reflection.newProxy(HttpStream.class, (proxy, method, arguments) -> switch (method.getName()) {
                    case "connection" -> "client";
                    case "header" -> arguments[0].equals("content-length") ? "1000000" : null;
                    case "eventLoop" -> (Executor) task -> {};
                    default -> null;
                });
        CallRegistry calls = new CallRegistry(budget, ServerTimeouts.DEFAULT);
        calls.open(stream, new RequestFormat(RequestFormat.Protocol.REST, RequestFormat.Kind.PUBLISH))
                .serve(request -> new CompletableFuture<>(), failure -> null);
        assertThat(budget.usage(MemoryUse.REQUESTS).bytes()).isPositive();

        calls.close();

        assertThat(budget.usage(MemoryUse.REQUESTS).bytes()).isZero();
    }

    @Test
    void aTimerThatIsDueAfterItsEventLoopHasStoppedIsNoFailure() {
        ManualClock clock = new ManualClock(Instant.EPOCH);
        AtomicInteger refusals = new AtomicInteger();
        Executor stoppedLoop = task -> {
            refusals.incrementAndGet();
            throw new RejectedExecutionException("event executor terminated");
        };
        HttpStream stream =
                Reflection.newProxy(HttpStream.class, (proxy, method, arguments) -> switch (method.getName()) {
                    case "connection" -> "client";
                    case "eventLoop" -> stoppedLoop;
                    default -> null;
                });
        try (CallRegistry calls =
                new CallRegistry(new MemoryBudget(1 << 20), ServerTimeouts.DEFAULT.withClock(clock))) {
            var unused = calls.open(
                    stream, new RequestFormat(RequestFormat.Protocol.GRPC, RequestFormat.Kind.STREAMING_PULL));

            Awaitility.await()
                    .dontCatchUncaughtExceptions()
                    .atMost(Duration.ofSeconds(30))
                    .until(() -> {
                        clock.advance(Duration.ofMinutes(1));
                        return refusals.get() > 1 || calls.failure() != null;
                    });

            assertThat(calls.failure()).isNull();
        }
    }
}
