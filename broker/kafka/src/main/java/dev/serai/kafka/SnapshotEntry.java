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
 */
record SnapshotEntry(long id, long topicId, Snapshot settings, List<ImmutableLongArray> backlogs) {

    static SnapshotEntry decode(ByteString record) {
        Wire.In in = new Wire.In(record);
        return new SnapshotEntry(in.number(), in.number(), in.message(Snapshot.parser()), in.list(Wire.In::numbers));
    }

    ByteString encode() {
        return new Wire.Out()
                .number(id)
                .number(topicId)
                .bytes(settings.toByteString())
                .list(backlogs, (backlog, out) -> out.numbers(backlog))
                .done();
    }

    SnapshotEntry with(Snapshot changed) {
        return new SnapshotEntry(id, topicId, changed, backlogs);
    }

    Backlog backlog(int partition) {
        return Backlog.imported(backlogs.get(partition).toArray());
    }
}
