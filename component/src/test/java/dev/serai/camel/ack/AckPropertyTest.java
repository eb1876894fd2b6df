package dev.serai.camel.ack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.common.base.Throwables;
import dev.serai.camel.ack.RandomRoute.Leaf;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.saga.InMemorySagaService;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A message is acked if and only if all of its work was done. Each seed builds a {@link RandomRoute}, and fails or delays
 * one of its steps, once. {@code -Dserai.simulation.seeds=5000} runs more of them.
 */
class AckPropertyTest extends RouteTestSupport {

    private static final String PROBE = "probe";

    private enum Fault {
        NONE,
        EXCEPTION,
        ERROR,
        ROLLBACK,
        /** The step is an in-memory aggregator. */
        BUFFER
    }

    private enum ErrorHandler {
        DEFAULT,
        HANDLES,
        CONTINUES,
        RETRIES,
        DEAD_LETTER_CHANNEL
    }

    private final List<Integer> attempts = new CopyOnWriteArrayList<>();
    private final Set<Leaf> done = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean chosenStepRan = new AtomicBoolean();
    private volatile boolean handled;
    private final Processor handler = exchange -> handled = true;

    private RandomRoute route;
    private Leaf chosen;
    private Fault fault;
    private ErrorHandler errorHandler;
    private boolean delayed;

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("serai.simulation.seeds", 250));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void acksIfAndOnlyIfAllTheWorkWasDone(long seed) throws Exception {
        choose(new Random(seed * 0x9E3779B97F4A7C15L));
        String scenario = "%s%s at %s, with %s, of %s"
                .formatted(delayed ? "late " : "", fault, chosen.number(), errorHandler, route);
        try {
            check();
        } catch (Exception | AssertionError e) {
            throw new AssertionError("Seed " + seed + ": " + scenario + ": " + e, e);
        }
    }

    private void choose(Random random) {
        route = new RandomRoute(random);
        chosen = route.leaves.get(random.nextInt(route.leaves.size()));
        fault = List.of(
                        Fault.NONE,
                        Fault.EXCEPTION,
                        Fault.EXCEPTION,
                        Fault.EXCEPTION,
                        Fault.ERROR,
                        Fault.ROLLBACK,
                        Fault.BUFFER)
                .get(random.nextInt(7));
        errorHandler = random.nextBoolean()
                ? ErrorHandler.DEFAULT
                : ErrorHandler.values()[random.nextInt(ErrorHandler.values().length)];
        delayed = fault == Fault.NONE || (fault != Fault.BUFFER && random.nextBoolean());
    }

    private void check() throws Exception {

        InMemorySagaService sagas = new InMemorySagaService();
        sagas.setMaxRetryAttempts(1);
        camel.addService(sagas);
        Throwable refused = catchThrowable(() -> start(this::configure));
        if (refused != null) {
            assertThat(fault == Fault.BUFFER && !chosen.isTapped())
                    .as("deserves %s", refused)
                    .isTrue();
            assertThat(Throwables.getRootCause(refused)).hasMessageContaining("aggregate()");
            return;
        }
        publish("order");
        if (fault == Fault.BUFFER && !chosen.isTapped()) {
            eventually(() -> attempts.size() > 1 || status("billing").backlogMessages() == 0);
            assertThat(attempts.size() > 1 || handled)
                    .as("fails where it meets the buffer")
                    .isTrue();
            return;
        }
        if (delayed && !chosen.isTapped()) {
            assertUnackedWhileDelayed();
            release.countDown();
        }
        eventually(() -> status("billing").backlogMessages() == 0);

        assertThat(chosenStepRan.get() || chosen.isTapped())
                .as("the chosen step ran")
                .isTrue();
        assertThat(!handled || fault == Fault.EXCEPTION)
                .as("a handler runs only for the step's exception")
                .isTrue();
        boolean failed = fault != Fault.NONE && !chosen.isTapped() && !(fault == Fault.EXCEPTION && handled);
        assertThat(attempts).as("attempts").isEqualTo(failed ? List.of(1, 2) : List.of(1));
        if (!handled) {
            assertThat(done)
                    .as("work done")
                    .containsAll(route.leaves.stream()
                            .filter(leaf -> !leaf.isTapped())
                            .toList());
        }
    }

    private void assertUnackedWhileDelayed() throws InterruptedException {
        eventually(chosenStepRan::get);
        if (chosen.isQueued()) {
            // One thread routes both messages, so once it has come to the probe it has let go of the order.
            publish(PROBE);
            next();
            eventually(() -> status("billing").backlogMessages() <= 1);
        }
        assertThat(status("billing").backlogMessages())
                .as("unacked while a step runs")
                .isOne();
    }

    private void configure(RouteBuilder r) {
        switch (errorHandler) {
            case DEFAULT -> r.errorHandler(r.defaultErrorHandler().logExhausted(false));
            case HANDLES -> r.onException(Exception.class).handled(true).process(handler);
            case CONTINUES -> r.onException(Exception.class).continued(true).process(handler);
            case RETRIES ->
                r.errorHandler(r.defaultErrorHandler()
                        .maximumRedeliveries(1)
                        .redeliveryDelay(0)
                        .onRedelivery(fault == Fault.BUFFER ? exchange -> {} : handler));
            case DEAD_LETTER_CHANNEL -> {
                r.errorHandler(r.deadLetterChannel("direct:dead"));
                r.from("direct:dead").process(handler);
            }
        }
        RouteDefinition from = r.from(BILLING);
        from.filter(exchange -> body(exchange).equals(PROBE)).process(record).stop();
        route.addTo(r, from.process(exchange -> attempts.add(attempt(exchange))), this::addWork, handler);
    }

    private void addWork(Leaf leaf, ProcessorDefinition<?> in) {
        if (leaf.equals(chosen) && fault == Fault.BUFFER) {
            in.aggregate()
                    .constant(true)
                    .aggregationStrategy((first, next) -> next)
                    .completionSize(100)
                    .log("bulk");
        } else {
            in.process(exchange -> work(leaf, exchange));
        }
    }

    private void work(Leaf leaf, Exchange exchange) throws Exception {
        if (leaf.equals(chosen) && chosenStepRan.compareAndSet(false, true)) {
            if (delayed) {
                release.await();
            }
            switch (fault) {
                case EXCEPTION -> throw new IOException("The step failed");
                case ERROR -> throw new StackOverflowError();
                case ROLLBACK -> {
                    exchange.setRollbackOnly(true);
                    return;
                }
                case NONE, BUFFER -> {}
            }
        }
        done.add(leaf);
    }
}
