package dev.serai.routes.bridge;

import com.google.protobuf.ByteString;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.StateStore;
import dev.serai.broker.StateStore.Change;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The topic and the slice of the broker's state that one bridge writes to. */
record Destination(
        Broker broker,
        StateStore state,
        String topic,
        String bridge,
        String source,
        BrokerClock clock,
        Monitor monitor) {

    /** The topic of a bridge out, which writes only to its quarantine. */
    static final String NO_TOPIC = "";

    /** The same, by way of the state of one turn, which refuses writes once another node has taken over. */
    Destination through(StateStore turn) {
        return new Destination(broker, turn, topic, bridge, source, clock, monitor);
    }

    Thread newThread(String role, Runnable work) {
        Thread created = new Thread(work, "serai-bridge-" + bridge + role);
        created.setDaemon(true);
        return created;
    }

    boolean keepsMessages() {
        return BrokerException.await(broker.keepsMessages(topic));
    }

    Optional<ByteString> get(String key) {
        return StateSlice.checkpointsOf(state, bridge, source).get(key);
    }

    /** Where a checkpoint is in the broker's state. */
    String keyOf(String checkpoint) {
        return checkpoints() + checkpoint;
    }

    List<StateStore.Entry> list(String prefix, String after, int max) {
        return StateSlice.checkpointsOf(state, bridge, source).list(prefix, after, max);
    }

    /** Stores the whole batch in one write, with what the topic's schema refuses in the quarantine. */
    CompletableFuture<Void> write(Batch batch) {
        return writeAsItIs(batch).exceptionallyCompose(failure -> {
            if (failure.getCause() instanceof BrokerException refusal
                    && !refusal.misfits().isEmpty()) {
                batch.quarantineMessages(refusal.misfits());
                return write(batch);
            }
            return CompletableFuture.failedFuture(failure);
        });
    }

    private CompletableFuture<Void> writeAsItIs(Batch batch) {
        String slice = checkpoints();
        Instant now = Instant.ofEpochMilli(clock.wallMillis());
        List<Change> changes = new ArrayList<>();
        batch.changes.forEach(change -> changes.add(new Change(slice + change.key(), change.value())));
        batch.refused.forEach(refused -> changes.add(Quarantine.change(bridge, now, refused)));
        batch.gaps.forEach(gap -> changes.add(Gaps.change(bridge, now, gap)));
        CompletableFuture<?> written =
                batch.messages.isEmpty() ? state.write(changes) : state.publish(topic, batch.messages, changes);
        return written.thenRun(() -> monitor.stored(batch));
    }

    private String checkpoints() {
        return checkpoints(bridge, source);
    }

    /** A bridge that is given another type of source must not read the old one's checkpoints. */
    static String checkpoints(String bridge, String source) {
        return Ledger.prefix(bridge, "checkpoints/" + source);
    }
}
