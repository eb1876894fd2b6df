package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import java.util.List;

/** Reads one partition's backlog from the oldest message on, a page at a time, and changes nothing. */
final class Scan {

    private final Readers readers;
    private final Standing standing;
    private final Partition partition;
    private long next;
    private long passed;
    private long skipped;

    Scan(Readers readers, Standing standing, Partition partition) {
        this.readers = readers;
        this.standing = standing;
        this.partition = partition;
        next = partition.backlog().next(0);
    }

    boolean hasMore() {
        return next != NONE;
    }

    /** How many offsets of the backlog it has not come to. */
    long unread() {
        return partition.backlog().size() - passed;
    }

    /** How many of those that it has read are not for this subscription. */
    long skipped() {
        return skipped;
    }

    /** The next messages that the subscription is owed, which may be none. It blocks. */
    List<LogRecord> page() {
        Page page = readers.read(standing.topic(), partition.slot.partition(), next);
        for (; next != NONE && next < page.to(); next = partition.backlog().next(next + 1)) {
            passed++;
        }
        List<LogRecord> owed = page.records().stream()
                .filter(record -> partition.owes(record.offset()))
                .toList();
        List<LogRecord> received =
                owed.stream().filter(standing.entry()::receives).toList();
        skipped += owed.size() - received.size();
        return received;
    }
}
