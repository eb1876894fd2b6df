package dev.serai.kafka.admin;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.fetch.RecordPage;
import dev.serai.kafka.progress.KafkaPartition;
import dev.serai.kafka.record.LogRecord;
import java.util.List;

/** Reads one partition's backlog from the oldest message on, a page at a time, and changes nothing. */
final class BacklogScan {

    private final LogReader reader;
    private final SubscriptionView view;
    private final KafkaPartition partition;
    private long next;
    private long passed;
    private long skipped;

    BacklogScan(LogReader reader, SubscriptionView view, KafkaPartition partition) {
        this.reader = reader;
        this.view = view;
        this.partition = partition;
        next = partition.backlog().next(0);
    }

    boolean hasMore() {
        return next != NONE;
    }

    /** How many offsets of the backlog it has not read yet. */
    long unread() {
        return partition.backlog().size() - passed;
    }

    /** How many of those that it has read are not for this subscription. */
    long skipped() {
        return skipped;
    }

    /** The next messages of the backlog, which may be none. It blocks. */
    List<LogRecord> page() {
        RecordPage page = reader.read(view.topic(), partition.number(), next);
        for (; next != NONE && next < page.to(); next = partition.backlog().next(next + 1)) {
            passed++;
        }
        List<LogRecord> unacked = page.records().stream()
                .filter(record -> partition.isUnacked(record.offset()))
                .toList();
        List<LogRecord> received =
                unacked.stream().filter(view.entry()::receives).toList();
        skipped += unacked.size() - received.size();
        return received;
    }
}
