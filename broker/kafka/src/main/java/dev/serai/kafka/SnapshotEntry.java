package dev.serai.kafka;

import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.Snapshot;
import dev.serai.broker.subscription.Backlog;
import java.util.List;

/**
 * A snapshot in the {@link Catalog}.
 *
 * @param backlogs for each partition, as {@link Backlog#export} gives it
 * @param ends of each partition, when it was taken
 */
record SnapshotEntry(
        long id, long topicId, Snapshot settings, List<ImmutableLongArray> backlogs, List<LogPosition> ends) {

    static SnapshotEntry decode(ByteString record) {
        Wire.In in = new Wire.In(record);
        long id = in.number();
        long topicId = in.number();
        Snapshot settings = in.message(Snapshot.parser());
        List<ImmutableLongArray> backlogs = in.list(Wire.In::numbers);
        List<LogPosition> ends = in.isAtEnd()
                ? backlogs.stream()
                        .map(each -> LogPosition.START.at(each.get(0)))
                        .toList()
                : in.list(LogPosition::read);
        return new SnapshotEntry(id, topicId, settings, backlogs, ends);
    }

    ByteString encode() {
        return new Wire.Out()
                .number(id)
                .number(topicId)
                .bytes(settings.toByteString())
                .list(backlogs, (backlog, out) -> out.numbers(backlog))
                .list(ends, LogPosition::write)
                .done();
    }

    SnapshotEntry with(Snapshot changed) {
        return new SnapshotEntry(id, topicId, changed, backlogs, ends);
    }

    /** The lowest offset of a partition that it needs. It blocks. */
    long floor(Truncations truncations, TopicEntry topic, int partition, LogPosition end) {
        return Progress.startingWith(backlog(truncations, topic, partition, end), end, Totals.ZERO)
                .floor();
    }

    /** A partition's backlog in its log as that is now, with this end. It blocks. */
    Backlog backlog(Truncations truncations, TopicEntry topic, int partition, LogPosition end) {
        return Backlog.imported(backlogs.get(partition).toArray())
                .truncatedAt(truncations.intactUpTo(topic, partition, ends.get(partition), end));
    }
}
