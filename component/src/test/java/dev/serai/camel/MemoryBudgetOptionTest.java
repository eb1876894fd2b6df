package dev.serai.camel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.camel.testing.RouteTestSupport;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("It changes the memory budget of the process")
class MemoryBudgetOptionTest extends RouteTestSupport {

    private final long capacity = MemoryBudget.ofProcess().capacity();

    @AfterEach
    void restoreTheBudget() {
        MemoryBudget.ofProcess().setCapacity(capacity);
    }

    @Test
    void aRouteGetsMessagesLargerThanTheBudgetAndTheMetersShowWhoWaits() throws Exception {
        MeterRegistry registry = new SimpleMeterRegistry();
        camel.getRegistry().bind("meters", registry);
        component().setMemoryBudget(1);
        CountDownLatch handlers = new CountDownLatch(1);
        start(r -> {
            r.from(BILLING).process(exchange -> handlers.await());
            r.from("pubsub:audit?topic=orders").process(exchange -> handlers.await());
        });

        publish("x".repeat(2 << 20));

        eventually(() -> registry.find("serai.memory.waiting").tag("use", "delivery").gauges().stream()
                .anyMatch(waiting -> waiting.value() == 1));
        assertThat(registry.get("serai.memory.budget_bytes").gauge().value()).isEqualTo(1 << 20);
        assertThat(registry.get("serai.memory.used_bytes")
                        .tag("use", "delivery")
                        .gauge()
                        .value())
                .isGreaterThan(2 << 20);
        handlers.countDown();
        awaitEmpty("billing");
        awaitEmpty("audit");
    }

    @Test
    void aBudgetThatTheHeapCannotHoldIsRefused() {
        assertThat(refusal(() -> component().setMemoryBudget(64 << 20))).contains("in MiB", "half of the heap");
        assertThat(refusal(() -> component().setMemoryBudget(0))).contains("from 1");
    }
}
