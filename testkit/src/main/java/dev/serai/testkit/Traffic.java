package dev.serai.testkit;

import static dev.serai.broker.BrokerException.await;

import dev.serai.broker.Broker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All deliveries of one broker. None starts or ends but under this object's monitor, so whoever holds that sees a
 * picture that cannot change: this is what frees {@link #awaitIdle} of races.
 */
final class Traffic {

    /** Camel sends no signal when its last exchange ends. */
    private static final long GLANCE_MILLIS = 1;

    private final Broker broker;
    private final SteppedClock clock;
    private final Duration timeout;
    private final Supplier<Stream<String>> exchanges;
    private final List<Gate> gates = new ArrayList<>();

    private @Nullable Dice dice;
    private boolean finished;

    /** Takes a source of descriptions of Camel's exchanges in flight, and dice if there is to be chaos. */
    Traffic(
            Broker broker,
            SteppedClock clock,
            Duration timeout,
            Supplier<Stream<String>> exchanges,
            @Nullable Dice dice) {
        this.broker = broker;
        this.clock = clock;
        this.timeout = timeout;
        this.exchanges = exchanges;
        this.dice = dice;
    }

    synchronized void add(Gate gate) {
        gates.add(gate);
    }

    synchronized void remove(Gate gate) {
        gates.remove(gate);
    }

    synchronized @Nullable Dice dice() {
        return dice;
    }

    synchronized boolean isFinished() {
        return finished;
    }

    /** The test is over, and nobody is left to deal out turns. */
    synchronized void finish() {
        finished = true;
        dice = null;
        notifyAll();
    }

    synchronized void wake() {
        notifyAll();
    }

    /** Returns when no route is at work, and none can be given a message until time passes. */
    synchronized void awaitIdle() throws InterruptedException, TimeoutException {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (true) {
            // Routes come first: what they published or settled has then reached the broker's queue.
            List<String> work = work();
            if (work.isEmpty() && !deliverMore()) {
                return;
            }
            if (System.nanoTime() - deadline > 0) {
                throw new TimeoutException("The routes were not idle after " + timeout.toSeconds() + " s: "
                        + (work.isEmpty() ? "messages keep coming" : String.join("; ", work)) + ".");
            }
            wait(GLANCE_MILLIS);
        }
    }

    /** Lets time pass, and stops at each moment at which a message is due until the routes have dealt with it. */
    synchronized void advance(Duration duration) throws InterruptedException, TimeoutException {
        awaitIdle();
        long end = clock.elapsedMillis() + duration.toMillis();
        while (clock.elapsedMillis() < end) {
            if (gates.stream().noneMatch(this::hasBacklog)) {
                clock.advanceTo(end);
            }
            for (long next = clock.awaitSleep();
                    clock.elapsedMillis() < end && loaded().isEmpty();
                    next = clock.awaitSleep()) {
                clock.advanceTo(Math.min(next, end));
            }
            awaitIdle();
        }
    }

    private List<String> work() {
        return Stream.concat(exchanges.get(), gates.stream().flatMap(gate -> gate.work().stream()))
                .toList();
    }

    private boolean deliverMore() throws InterruptedException {
        // Any read is answered after the calls that came before it, but those may leave work for another round.
        await(broker.listTopics(Broker.ALL_PROJECTS));
        clock.awaitSleep();
        List<Gate> loaded = loaded();
        if (loaded.isEmpty()) {
            return false;
        }
        (dice == null ? loaded : List.of(dice.pick(loaded))).forEach(Gate::giveTurn);
        notifyAll();
        return true;
    }

    private List<Gate> loaded() throws InterruptedException {
        List<Gate> loaded = new ArrayList<>();
        for (Gate gate : gates) {
            if (gate.load()) {
                loaded.add(gate);
            }
        }
        return loaded;
    }

    private boolean hasBacklog(Gate gate) {
        return await(broker.subscriptionStatus(gate.subscription())
                .handle((status, deleted) -> deleted == null && status.backlogMessages() > 0));
    }
}
