package dev.serai.routes.migrate;

import com.google.common.collect.Iterators;
import com.google.common.hash.HashCode;
import com.google.protobuf.ByteString;
import dev.serai.broker.internal.table.SortedTable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/**
 * The records of a target that equal no message and name none. One that differs from a message in a single field is in
 * its <em>family</em>, and is taken for an altered copy of it. Any other is another producer's.
 */
final class Strays {

    /** The arrival of a message that no record equals. */
    static final long LACKING = -1;

    /** The arrival of a message that is there, but whose place says nothing of its neighbours'. */
    static final long UNORDERED = -2;

    /** How many lacking messages in a row are held to be matched. */
    private static final int MAX_WAITING = 10_000;

    private static final int FAMILY_END = 1 + Digest.BYTES;

    private final SortedTable table;
    private boolean any;

    Strays(SortedTable table) {
        this.table = table;
    }

    void add(Arrival record) {
        any = true;
        table.put(key(TableKeys.STRAY, record), record.encode());
    }

    boolean isEmpty() {
        return !any;
    }

    /** Ends the adding. */
    void index() {
        table.flush(false);
        all().forEachRemaining(stray -> stray.likeness().families().forEach(family -> {
            table.put(TableKeys.FAMILY.of(family), ByteString.EMPTY);
            table.put(TableKeys.FAMILY.of(family, stray.turn()), stray.encode());
        }));
        table.flush(false);
    }

    /** Whether any stray is in a family of this message's. */
    boolean resemble(Evidence.Item message) {
        return message.likeness().families().stream().anyMatch(this::isFamily);
    }

    /** Notes a message that they {@link #resemble}, with the turn of its record, {@link #LACKING} or {@link #UNORDERED}. */
    void addKin(Evidence.Item message, long arrival) {
        List<HashCode> families = message.likeness().families();
        for (int field = 0; field < families.size(); field++) {
            if (isFamily(families.get(field))) {
                // There is no order between keys.
                long turn = field == 0 && arrival != LACKING ? UNORDERED : arrival;
                table.put(
                        TableKeys.KIN.of(families.get(field), message.turn()),
                        TableKeys.number(turn).concat(ByteString.copyFromUtf8(message.messageId())));
            }
        }
    }

    /** Gives each lacking message's id with the stray that stands in its place, between those of its family that came. */
    void matchLacking(BiConsumer<String, Arrival> reader) {
        table.flush(false);
        Cursor<SortedTable.Entry> kin = new Cursor<>(table.range(TableKeys.KIN.start(), TableKeys.KIN.end()));
        while (kin.hasNext()) {
            ByteString prefix = kin.peek().key().substring(0, FAMILY_END);
            HashCode family = HashCode.fromBytes(prefix.substring(1).toByteArray());
            Cursor<Arrival> strays = new Cursor<>(decode(members(TableKeys.FAMILY, family)));
            Deque<String> waiting = new ArrayDeque<>();
            while (kin.hasNext() && kin.peek().key().startsWith(prefix)) {
                SortedTable.Entry message = kin.next();
                long arrival = TableKeys.numberIn(message.value());
                if (arrival >= 0) {
                    match(waiting, strays, arrival, reader);
                } else if (arrival == LACKING && waiting.size() < MAX_WAITING) {
                    waiting.add(idOf(message));
                }
            }
            match(waiting, strays, Long.MAX_VALUE, reader);
        }
    }

    /** Gives each stray that is not matched, and yet in a family, with the ids of one or two of its messages. */
    void forEachExtra(BiConsumer<Arrival, Set<String>> reader) {
        all().forEachRemaining(stray -> {
            Set<String> ids = new HashSet<>();
            if (!isMatched(stray)) {
                for (HashCode family : stray.likeness().families()) {
                    Iterators.limit(members(TableKeys.KIN, family), 2).forEachRemaining(kin -> ids.add(idOf(kin)));
                }
            }
            if (!ids.isEmpty()) {
                reader.accept(stray, ids);
            }
        });
    }

    private void match(Deque<String> waiting, Cursor<Arrival> strays, long before, BiConsumer<String, Arrival> reader) {
        while (strays.hasNext() && strays.peek().turn() < before) {
            Arrival stray = strays.next();
            if (!waiting.isEmpty() && !isMatched(stray)) {
                table.put(key(TableKeys.MATCHED, stray), ByteString.EMPTY);
                reader.accept(waiting.remove(), stray);
                table.flush(false);
            }
        }
        waiting.clear();
    }

    private boolean isFamily(HashCode family) {
        return table.get(TableKeys.FAMILY.of(family)).isPresent();
    }

    private boolean isMatched(Arrival stray) {
        return table.get(key(TableKeys.MATCHED, stray)).isPresent();
    }

    private Iterator<Arrival> all() {
        return decode(table.range(TableKeys.STRAY.start(), TableKeys.STRAY.end()));
    }

    private Iterator<SortedTable.Entry> members(TableKeys kind, HashCode family) {
        return table.range(kind.of(family, 0), kind.of(family, Long.MAX_VALUE));
    }

    private static Iterator<Arrival> decode(Iterator<SortedTable.Entry> entries) {
        return Iterators.transform(entries, entry -> Arrival.decode(entry.value()));
    }

    private static ByteString key(TableKeys kind, Arrival stray) {
        return kind.start().concat(TableKeys.number(stray.turn()));
    }

    private static String idOf(SortedTable.Entry kin) {
        return kin.value().substring(Long.BYTES).toStringUtf8();
    }
}
