package dev.serai.routes.bridge;

import com.google.common.base.Throwables;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.StateStore;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs one session of a source after another, while it has the turn, with a backoff after a failure. */
final class Supervisor {

    private static final Duration FIRST_BACKOFF = Duration.ofMillis(200);
    private static final Duration LONGEST_BACKOFF = Duration.ofSeconds(30);
    private static final Duration SUBSCRIPTION_POLL = Duration.ofMillis(250);
    private static final Duration UNTIL_INTERRUPTED = Duration.ofSeconds(1);
    private static final Duration UNTIL_ABANDONED = Duration.ofSeconds(2);

    private final Source source;
    private final Echoes echoes;
    private final Destination destination;
    private final Turns turns;
    private final Monitor monitor;
    private final Consumer<Commit> route;
    private final StopSignal stop;
    private final Thread thread;
    private volatile @Nullable Session current;

    Supervisor(
            Source source,
            Destination destination,
            Turns turns,
            Echoes echoes,
            Consumer<Commit> route,
            Runnable afterStop) {
        this.source = source;
        this.echoes = echoes;
        this.destination = destination;
        this.turns = turns;
        this.monitor = destination.monitor();
        this.route = route;
        this.stop = new StopSignal(destination.clock());
        this.thread = destination.newThread("", () -> {
            try {
                supervise();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } finally {
                turns.giveUp();
                monitor.stopped();
                afterStop.run();
            }
        });
    }

    void start() {
        monitor.connecting();
        new LedgerCounter(destination).start(stop);
        thread.start();
    }

    void stop() throws InterruptedException {
        stop.raise();
        stopSession();
        thread.join();
    }

    private void stopSession() {
        Session session = current;
        if (session != null) {
            session.stop();
        }
    }

    private void supervise() throws InterruptedException {
        Duration backoff = FIRST_BACKOFF;
        do {
            long began = destination.clock().elapsedMillis();
            long published = monitor.status().published();
            Throwable failure = attempt();
            if (stop.isRaised()) {
                return;
            }
            if (failure == null && !turns.isHeld()) {
                continue;
            }
            monitor.down(failure != null ? failure : new IllegalStateException("The source stopped reading."));
            boolean worked = monitor.status().published() > published
                    || destination.clock().elapsedMillis() - began > LONGEST_BACKOFF.toMillis();
            if (worked) {
                backoff = FIRST_BACKOFF;
            }
            // Many bridges lose one source at the same moment, and should not all come back at the same moment.
            long millis = backoff.toMillis();
            backoff = Duration.ofMillis(Math.min(2 * millis, LONGEST_BACKOFF.toMillis()));
            turns.backOff(stop, Duration.ofMillis(ThreadLocalRandom.current().nextLong(millis / 2, millis + 1)));
        } while (!stop.isRaised());
    }

    private @Nullable Throwable attempt() throws InterruptedException {
        Optional<StateStore> turn;
        try {
            turn = turns.await(stop, this::stopSession);
            if (turn.isEmpty()) {
                return null;
            }
            awaitSubscription();
        } catch (RuntimeException e) {
            return e;
        }
        Session session = new Session(destination.through(turn.get()), echoes, route);
        current = session;
        if (stop.isRaised() || !turns.isHeld()) {
            return null;
        }
        // On a thread of its own, a client that ignores interrupts cannot hold up a stop.
        Thread reader = destination.newThread("-reader", () -> {
            try {
                source.read(session);
                session.stop();
            } catch (Throwable e) {
                session.fail(e);
            }
        });
        reader.start();
        session.awaitStop();
        reader.join(UNTIL_INTERRUPTED.toMillis());
        reader.interrupt();
        reader.join(UNTIL_ABANDONED.toMillis());
        session.close();
        Throwable failure = session.failure();
        return turns.isHeld() || isBrokerFault(failure) ? failure : null;
    }

    /** A source may throw as it is stopped, and a turn that is over aborts its writes. Neither is an outage. */
    private static boolean isBrokerFault(@Nullable Throwable failure) {
        return failure != null
                && Throwables.getCausalChain(failure).stream()
                        .anyMatch(cause -> cause instanceof BrokerException fault && fault.code() != Code.ABORTED);
    }

    private void awaitSubscription() throws InterruptedException {
        if (destination.topic().equals(Destination.NO_TOPIC) || destination.keepsMessages()) {
            return;
        }
        do {
            monitor.waiting(destination.topic());
        } while (stop.pause(SUBSCRIPTION_POLL) && turns.isHeld() && !destination.keepsMessages());
        monitor.connecting();
    }
}
