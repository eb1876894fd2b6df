package dev.serai.routes.bridge;

import dev.serai.broker.BrokerException;
import dev.serai.broker.Leadership;
import dev.serai.broker.StateStore;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes turns with the other nodes that have the same bridge in. A turn outlasts its sessions, so a short outage of the
 * source causes no election.
 *
 * <p>After a long one the leader hands the role on, since another node may reach the source. An election might pick it
 * again, so it then abstains until the bridge works or nobody is trying. That way every node has a turn before any has
 * a second.
 */
final class Candidacy implements Turns {

    private static final Duration WATCH_PERIOD = Duration.ofSeconds(1);

    private record Term(Leadership role, CompletableFuture<?> ended, Patience patience) {}

    private final Destination destination;
    private final Monitor monitor;
    private final Bulletin bulletin;

    private volatile @Nullable Term term;
    private volatile CompletableFuture<Boolean> abstention = CompletableFuture.completedFuture(true);
    private boolean begun;

    Candidacy(Destination destination) {
        this.destination = destination;
        this.monitor = destination.monitor();
        this.bulletin = new Bulletin(destination);
    }

    @Override
    public Optional<StateStore> await(StopSignal stop, Runnable whenLost) {
        if (!begun) {
            begun = true;
            // On a thread of its own, a slow broker holds up neither an election nor a stop.
            destination.newThread("-watch", () -> watch(stop)).start();
        }
        if (!isHeld()) {
            term = null;
            Leadership role = standBy(stop);
            if (role != null) {
                monitor.elected();
                Term won = new Term(role, role.ended(), new Patience(monitor, destination.clock()));
                term = won;
                var unused = won.ended().thenRun(whenLost).thenRun(stop::wake);
            }
        }
        return Optional.ofNullable(term).map(held -> held.role().state());
    }

    @Override
    public boolean isHeld() {
        Term last = term;
        return last != null && !last.ended().isDone();
    }

    @Override
    public void backOff(StopSignal stop, Duration duration) throws InterruptedException {
        boolean held = isHeld();
        stop.pauseUnless(() -> !isHeld() && (held || !abstention.isDone()), duration);
    }

    @Override
    public void giveUp() {
        Term last = term;
        if (last != null) {
            last.role().close();
        }
    }

    private @Nullable Leadership standBy(StopSignal stop) {
        monitor.beginStandby();
        try {
            stop.joinOr(abstention);
            if (stop.isRaised()) {
                return null;
            }
            CompletableFuture<Leadership> won = destination.broker().lead("bridge/" + destination.bridge());
            stop.joinOr(won);
            return won.cancel(false) ? null : BrokerException.await(won);
        } finally {
            monitor.endStandby();
        }
    }

    private void watch(StopSignal stop) {
        try {
            while (stop.pause(WATCH_PERIOD)) {
                Term leading = term;
                if (leading != null && abstention.isDone()) {
                    watchOwn(leading);
                } else if (!bulletin.readWhetherAnotherIsTrying()) {
                    abstention.complete(true);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void watchOwn(Term leading) {
        boolean exhausted = leading.patience().isExhausted();
        bulletin.write(leading.role().state());
        if (exhausted) {
            monitor.handingOn();
            abstention = new CompletableFuture<>();
            leading.role().close();
        }
    }
}
