package dev.serai.routes.migrate;

import com.google.common.hash.HashCode;
import com.google.protobuf.ByteString;
import dev.serai.broker.internal.table.SortedTable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Finds the records that arrived out of turn among those of their key. They are sorted by key on disk. */
final class OrderCheck {

    private record Arrival(ByteString group, long turn, String record) {}

    private static final int GROUP_END = 1 + Digest.BYTES;

    private final SortedTable table;

    OrderCheck(SortedTable table) {
        this.table = table;
    }

    /** Notes that a record had one turn in the source and another on arrival. */
    void add(HashCode group, long sourceTurn, long arrivalTurn, String record) {
        table.put(
                TableKeys.TURNS.of(group, sourceTurn),
                TableKeys.number(arrivalTurn).concat(ByteString.copyFromUtf8(record)));
    }

    /**
     * Names records until the rest are in order. Looking two ahead tells one that fell behind from those that passed it,
     * so a single record that moved is named alone. Of two neighbours that changed places, it is the later.
     */
    void report(Findings findings) {
        table.flush(false);
        Iterator<SortedTable.Entry> entries = table.range(TableKeys.TURNS.start(), TableKeys.TURNS.end());
        List<Arrival> window = new ArrayList<>();
        ByteString group = ByteString.EMPTY;
        long lastInOrder = -1;
        while (entries.hasNext() || !window.isEmpty()) {
            while (window.size() < 3 && entries.hasNext()) {
                window.add(decode(entries.next()));
            }
            Arrival current = window.remove(0);
            if (!current.group().equals(group)) {
                group = current.group();
                lastInOrder = -1;
            }
            if (current.turn() < lastInOrder) {
                findings.add(Finding.Kind.REORDERED, current.record(), "It came before an earlier record of its key.");
            } else if (wasPassedByBoth(current, window, lastInOrder)) {
                findings.add(Finding.Kind.REORDERED, current.record(), "It came after later records of its key.");
            } else {
                lastInOrder = current.turn();
            }
        }
    }

    private static boolean wasPassedByBoth(Arrival current, List<Arrival> following, long lastInOrder) {
        return following.size() == 2
                && following.stream()
                        .allMatch(next -> next.group().equals(current.group())
                                && lastInOrder < next.turn()
                                && next.turn() < current.turn());
    }

    private static Arrival decode(SortedTable.Entry entry) {
        return new Arrival(
                entry.key().substring(0, GROUP_END),
                TableKeys.numberIn(entry.value()),
                entry.value().substring(Long.BYTES).toStringUtf8());
    }
}
