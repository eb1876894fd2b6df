package dev.serai.benchmarks.cluster.faults;

import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.load.LoadSubscription;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Reads from the history of a run how many messages each phase delayed or duplicated. Events have no time of their own,
 * so the history is given a {@link #tick} now and then. Any other note starts a phase.
 *
 * <p>A message is late if its publish waits over {@link #LATE_MILLIS} to be confirmed, or if it then waits that long
 * for its first ack on the plain or the ordered subscription. It counts against the phase in which it became late, and
 * the cluster has recovered from a phase when the last such message is through.
 */
final class Timeline {

    static final long LATE_MILLIS = 2_000;

    private static final String TICK = "at ";
    private static final List<String> WATCHED = List.of(LoadSubscription.PLAIN.id(), LoadSubscription.ORDERED.id());

    /**
     * One phase.
     *
     * @param recoveryMillis from its start until nothing that it made late was waiting; zero if nothing was late
     */
    record Phase(String name, long millis, long confirmed, long late, long duplicates, long recoveryMillis) {

        static final String HEADER =
                "| Phase | Seconds | Confirmed | Late | Duplicates | Seconds to recover |\n|---|---|---|---|---|---|";

        String row() {
            return String.format(
                    Locale.ROOT,
                    "| %s | %.0f | %,d | %,d | %,d | %.1f |",
                    name,
                    millis / 1e3,
                    confirmed,
                    late,
                    duplicates,
                    recoveryMillis / 1e3);
        }
    }

    private static final class PhaseCounts {
        final String name;
        final long start;
        final Set<String> late = new HashSet<>();
        long end;
        long confirmed;
        long duplicates;
        long recoveredAt;

        PhaseCounts(String name, long start) {
            this.name = name;
            this.start = start;
            end = start;
            recoveredAt = start;
        }

        Phase phase() {
            return new Phase(name, end - start, confirmed, late.size(), duplicates, recoveredAt - start);
        }
    }

    private record SubscriptionMessage(String subscription, String message) {}

    private final NavigableMap<Long, PhaseCounts> byStart = new TreeMap<>();
    private final List<PhaseCounts> phases = new ArrayList<>();
    private final Map<String, Long> publishedAt = new HashMap<>();
    private final Map<String, Long> confirmedAt = new HashMap<>();
    private final Set<SubscriptionMessage> acked = new HashSet<>();
    private PhaseCounts current = new PhaseCounts("", 0);
    private long now;

    private Timeline() {}

    /** Says that this many milliseconds of the run have passed. */
    static Event tick(long millis) {
        return new Event.Note(TICK + millis);
    }

    static List<Phase> read(Path history) throws IOException {
        Timeline timeline = new Timeline();
        History.read(history, timeline::observe);
        return timeline.phases.stream().map(PhaseCounts::phase).toList();
    }

    private void observe(Event event) {
        if (event instanceof Event.Note note && note.text().startsWith(TICK)) {
            now = Long.parseLong(note.text().substring(TICK.length()));
            current.end = now;
        } else if (event instanceof Event.Note note) {
            current = new PhaseCounts(note.text(), now);
            phases.add(current);
            byStart.put(now, current);
        } else if (event instanceof Event.Publishing publish) {
            publishedAt.put(publish.message(), now);
        } else if (event instanceof Event.Confirmed answer) {
            current.confirmed++;
            confirmedAt.put(answer.message(), now);
            endWait(answer.message(), publishedAt);
        } else if (event instanceof Event.Delivered delivery) {
            current.duplicates +=
                    acked.contains(new SubscriptionMessage(delivery.subscription(), delivery.message())) ? 1 : 0;
        } else if (event instanceof Event.Acking ack
                && acked.add(new SubscriptionMessage(ack.subscription(), ack.message()))
                && WATCHED.contains(ack.subscription())) {
            endWait(ack.message(), confirmedAt);
        }
    }

    /** An ack may come before the confirmation, and has then not been waited for. */
    private void endWait(String message, Map<String, Long> starts) {
        long lateAt = starts.getOrDefault(message, now) + LATE_MILLIS;
        Map.Entry<Long, PhaseCounts> cause = byStart.floorEntry(lateAt);
        if (lateAt < now && cause != null) {
            cause.getValue().late.add(message);
            cause.getValue().recoveredAt = now;
        }
    }
}
