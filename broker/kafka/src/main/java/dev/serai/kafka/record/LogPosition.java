package dev.serai.kafka.record;

import com.google.common.primitives.ImmutableLongArray;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * An offset in a partition's log, and a leader epoch that no record below it exceeded when it was noted. A log that
 * loses its end gives the same offsets out again, but only under a later epoch.
 */
public record LogPosition(long offset, int leaderEpoch) {

    /** The epoch of a position that 0.1.0 stored, or that has no record below it. */
    public static final int UNKNOWN_EPOCH = -1;

    public static final LogPosition START = new LogPosition(0, UNKNOWN_EPOCH);

    public static LogPosition of(long offset, Optional<Integer> leaderEpoch) {
        return new LogPosition(offset, leaderEpoch.orElse(UNKNOWN_EPOCH));
    }

    static LogPosition read(RecordFormat.In in) {
        return new LogPosition(in.number(), in.count());
    }

    /** The offsets of these positions, without their epochs. */
    public static ImmutableLongArray offsets(List<LogPosition> positions) {
        return ImmutableLongArray.copyOf(positions.stream().mapToLong(LogPosition::offset));
    }

    void write(RecordFormat.Out out) {
        out.number(offset).number(leaderEpoch);
    }

    /** A lower offset of the log as it was then. */
    public LogPosition at(long lower) {
        return new LogPosition(lower, leaderEpoch);
    }

    /** Whether a record lay below this position when it was noted. */
    boolean covers(LogRecord record) {
        return record.offset() < offset && !isBefore(record.leaderEpoch());
    }

    /** Whether a record has taken the place of one that lay below this position. */
    public boolean isContradictedBy(LogRecord record) {
        return record.offset() < offset && isBefore(record.leaderEpoch());
    }

    /** Whether it is known to have been noted before this epoch began. */
    public boolean isBefore(int epoch) {
        return leaderEpoch != UNKNOWN_EPOCH && leaderEpoch < epoch;
    }

    /** A consumer that seeks to this asks the leader where the epoch ended, and goes back there if that is lower. */
    public OffsetAndMetadata forSeek() {
        return new OffsetAndMetadata(offset, Optional.of(leaderEpoch).filter(epoch -> epoch != UNKNOWN_EPOCH), "");
    }
}
