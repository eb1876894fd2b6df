package dev.serai.routes.bridge;

import static dev.serai.broker.BrokerException.await;

import com.google.protobuf.ByteString;
import dev.serai.broker.BrokerException;
import dev.serai.broker.StateStore;
import dev.serai.broker.StateStore.Change;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Passes a bridge's problem from the node that leads it to those that stand by, through the shared state. It has a
 * thread of its own, so a slow broker holds up neither an election nor a stop.
 */
final class Bulletin {

    private static final Duration PERIOD = Duration.ofSeconds(1);

    private record Note(StateStore term, @Nullable String problem) {}

    private final Destination destination;
    private final Monitor monitor;
    private final String key;

    private volatile @Nullable StateStore term;
    private @Nullable Note written;

    Bulletin(Destination destination) {
        this.destination = destination;
        this.monitor = destination.monitor();
        this.key = Ledger.prefix(destination.bridge(), "leader") + "problem";
    }

    /** Gives it the state of this node's term, or null once that is over. */
    void writeThrough(@Nullable StateStore term) {
        this.term = term;
    }

    void start(StopSignal stop) {
        destination.newThread("-bulletin", () -> run(stop)).start();
    }

    private void run(StopSignal stop) {
        try {
            while (stop.pause(PERIOD)) {
                exchange();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void exchange() {
        StateStore leading = term;
        try {
            if (leading != null) {
                write(new Note(leading, monitor.status().problem()));
            } else {
                monitor.heard(await(destination.broker().state().get(key))
                        .map(problem -> "The node that leads it reports: " + problem.toStringUtf8())
                        .orElse(null));
            }
        } catch (BrokerException e) {
            // A leader loses its term with the write. A node that cannot read could not take over.
            if (leading == null) {
                monitor.heard(e.getMessage());
            }
        }
    }

    private void write(Note note) {
        if (!note.equals(written)) {
            String problem = note.problem();
            await(note.term()
                    .write(List.of(new Change(key, problem == null ? null : ByteString.copyFromUtf8(problem)))));
            written = note;
        }
    }
}
