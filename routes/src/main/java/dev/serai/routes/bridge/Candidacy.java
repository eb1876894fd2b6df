package dev.serai.routes.bridge;

import dev.serai.broker.BrokerException;
import dev.serai.broker.Leadership;
import dev.serai.broker.StateStore;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Takes turns with the other nodes that have the same bridge in. A turn outlasts its sessions, so an outage of the source
 * causes no elections. Only the supervisor's thread calls this.
 */
final class Candidacy implements Turns {

    private final Destination destination;
    private final Monitor monitor;
    private final Bulletin bulletin;

    private @Nullable Leadership term;
    private CompletableFuture<?> ended = CompletableFuture.completedFuture(true);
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
            bulletin.start(stop);
        }
        if (!isHeld()) {
            bulletin.writeThrough(null);
            term = elect(stop);
            if (term != null) {
                ended = term.ended();
                var unused = ended.thenRun(whenLost);
                monitor.connecting();
                bulletin.writeThrough(term.state());
            }
        }
        return Optional.ofNullable(term).map(Leadership::state);
    }

    @Override
    public boolean isHeld() {
        return !ended.isDone();
    }

    @Override
    public void giveUp() {
        if (term != null) {
            term.close();
        }
    }

    private @Nullable Leadership elect(StopSignal stop) {
        CompletableFuture<Leadership> won = destination.broker().lead("bridge/" + destination.bridge());
        monitor.beginStandby();
        try {
            stop.joinOr(won);
        } finally {
            monitor.endStandby();
        }
        return won.cancel(false) ? null : BrokerException.await(won);
    }
}
