package dev.serai.routes.bridge;

import dev.serai.broker.Broker;
import dev.serai.broker.StateStore;
import dev.serai.broker.StateStore.Change;
import java.time.Instant;
import java.util.List;

/** What one bridge has found missing from its source. The bridge need not be running. */
public final class Gaps {

    /**
     * Records that were gone before they could be read.
     *
     * @param time when the bridge found out
     */
    public record Entry(String id, Instant time, String description) {}

    private final StateStore state;
    private final Ledger ledger;

    /** Opens the gaps of the bridge with this name. */
    public Gaps(Broker broker, String bridge) {
        state = broker.state();
        ledger = ledger(bridge);
    }

    /** Reads a page, as {@link Quarantine#list} does. */
    public List<Entry> list(String after, int max) {
        return ledger.list(state, after, max, (id, time, in) -> new Entry(id, time, in.readString()));
    }

    long size() {
        return ledger.size(state);
    }

    static Change change(String bridge, Instant time, String description) {
        return ledger(bridge).add(time, out -> out.writeStringNoTag(description));
    }

    private static Ledger ledger(String bridge) {
        return new Ledger(bridge, "gaps");
    }
}
