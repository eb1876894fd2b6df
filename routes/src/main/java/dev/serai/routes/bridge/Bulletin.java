package dev.serai.routes.bridge;

import static dev.serai.broker.BrokerException.await;

import com.google.protobuf.ByteString;
import dev.serai.broker.BrokerException;
import dev.serai.broker.StateStore;
import dev.serai.broker.StateStore.Change;
import dev.serai.routes.bridge.BridgeStatus.State;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Passes a bridge's problem from the node that leads it to the others, through the shared state. The problem outlives
 * the term, so a pulse beside it shows whether any node is still at work on it. One thread calls this, every second.
 */
final class Bulletin {

    /** Longer than it takes Kafka to find a successor. */
    private static final int READINGS_OF_A_VACANCY = 10;

    private final StateStore shared;
    private final Monitor monitor;
    private final String problemKey;
    private final String pulseKey;

    private @Nullable StateStore clearedIn;
    private Optional<ByteString> lastPulse = Optional.empty();
    private long readingsSincePulse;

    Bulletin(Destination destination) {
        this.shared = destination.broker().state();
        this.monitor = destination.monitor();
        String prefix = Ledger.prefix(destination.bridge(), "leader");
        this.problemKey = prefix + "problem";
        this.pulseKey = prefix + "pulse";
    }

    /** Writes through the state of this node's term. A bridge that keeps working costs one write. */
    void write(StateStore term) {
        readingsSincePulse = 0;
        try {
            if (monitor.status().state() != State.RUNNING) {
                clearedIn = null;
                Change pulse = new Change(
                        pulseKey, ByteString.copyFromUtf8(UUID.randomUUID().toString()));
                // The last leader's problem stands until this one knows better.
                String own = monitor.ownProblem();
                await(term.write(
                        own == null
                                ? List.of(pulse)
                                : List.of(pulse, new Change(problemKey, ByteString.copyFromUtf8(own)))));
            } else if (!term.equals(clearedIn)) {
                await(term.write(List.of(new Change(problemKey, null))));
                clearedIn = term;
            }
        } catch (BrokerException e) {
            // The term has ended with the write, and the supervisor hears of that.
        }
    }

    /** Shows the leader's problem here, and tells whether there is one that some node is at work on. */
    boolean readWhetherAnotherIsTrying() {
        try {
            CompletableFuture<Optional<ByteString>> reading = shared.get(pulseKey);
            Optional<String> problem = await(shared.get(problemKey)).map(ByteString::toStringUtf8);
            Optional<ByteString> pulse = await(reading);
            readingsSincePulse = pulse.equals(lastPulse) ? readingsSincePulse + 1 : 0;
            lastPulse = pulse;
            monitor.heard(problem.map(this::attributed).orElse(null));
            return problem.isPresent() && readingsSincePulse < READINGS_OF_A_VACANCY;
        } catch (BrokerException e) {
            // A node that cannot read could not take over.
            monitor.heard(e.getMessage());
            return false;
        }
    }

    /** Where all nodes fail alike, the words stay the same as the role goes round. */
    private String attributed(String problem) {
        return monitor.hasFailedWith(problem) ? problem : "Another node reports: " + problem;
    }
}
