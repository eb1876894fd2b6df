package dev.serai.kafka.record;

import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.Snapshot;
import dev.serai.broker.internal.delivery.state.Backlog;
import java.util.List;

/**
 * A snapshot as the topology topic stores it.
 *
 * @param backlogs for each partition, as {@link Backlog#export} gives it
 * @param ends of each partition, when it was taken
 * @param source the subscription that it was taken of. 0.1.0 stored none, which reads as {@link LogRecord#EVERYONE}.
 * @param redriven that subscription's, at the time
 */
public record SnapshotEntry(
        long id,
        long topicId,
        Snapshot settings,
        List<ImmutableLongArray> backlogs,
        List<LogPosition> ends,
        long source,
        RedriveSelection redriven) {

    public static SnapshotEntry decode(ByteString record) {
        RecordFormat.In in = new RecordFormat.In(record);
        long id = in.number();
        long topicId = in.number();
        Snapshot settings = in.message(Snapshot.parser());
        List<ImmutableLongArray> backlogs = in.list(RecordFormat.In::numbers);
        if (in.isAtEnd()) {
            List<LogPosition> cursors = backlogs.stream()
                    .map(each -> LogPosition.START.at(each.get(0)))
                    .toList();
            return new SnapshotEntry(
                    id, topicId, settings, backlogs, cursors, LogRecord.EVERYONE, RedriveSelection.NO_SEEK);
        }
        return new SnapshotEntry(
                id, topicId, settings, backlogs, in.list(LogPosition::read), in.number(), RedriveSelection.read(in));
    }

    public ByteString encode() {
        RecordFormat.Out out = new RecordFormat.Out()
                .number(id)
                .number(topicId)
                .bytes(settings.toByteString())
                .list(backlogs, (backlog, to) -> to.numbers(backlog))
                .list(ends, LogPosition::write)
                .number(source);
        redriven.write(out);
        return out.done();
    }

    public SnapshotEntry with(Snapshot changed) {
        return new SnapshotEntry(id, topicId, changed, backlogs, ends, source, redriven);
    }

    /**
     * Whether a redriven record was for its subscription then, or has come since for that one or the one that seeks.
     */
    public boolean includes(LogRecord record, long seeker) {
        return source == LogRecord.EVERYONE
                || redriven.includes(record, source)
                || (record.target() == seeker && !ends.get(record.partition()).covers(record));
    }
}
