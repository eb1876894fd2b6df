package dev.serai.kafka.record;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.primitives.ImmutableLongArray;
import java.util.List;

/**
 * The redriven records that a subscription's last seek gave it. Of those that came later, it receives just its own.
 *
 * @param targets the subscriptions whose records it gave; {@link LogRecord#EVERYONE} stands for all
 * @param ends of each partition, at the seek
 * @param omitted for each partition, the records of those subscriptions that it left out
 */
public record RedriveSelection(
        ImmutableLongArray targets, List<LogPosition> ends, List<ImmutableRangeSet<Long>> omitted) {

    public static final RedriveSelection NO_SEEK = new RedriveSelection(ImmutableLongArray.of(), List.of(), List.of());

    static RedriveSelection read(RecordFormat.In in) {
        return new RedriveSelection(in.numbers(), in.list(LogPosition::read), in.list(RecordFormat.In::ranges));
    }

    void write(RecordFormat.Out out) {
        out.numbers(targets).list(ends, LogPosition::write).list(omitted, (offsets, to) -> to.ranges(offsets));
    }

    boolean includes(LogRecord record, long subscription) {
        if (ends.isEmpty() || !ends.get(record.partition()).covers(record)) {
            return record.target() == subscription;
        }
        return record.target() != LogRecord.NOBODY
                && (targets.contains(record.target()) || targets.contains(LogRecord.EVERYONE))
                && !omitted.get(record.partition()).contains(record.offset());
    }
}
