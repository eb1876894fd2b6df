package dev.serai.routes.kinesis;

import com.google.common.base.Splitter;
import com.google.common.collect.Comparators;
import com.google.protobuf.ByteString;
import java.time.Instant;
import java.util.List;

/**
 * How far a bridge has stored the records of one shard.
 *
 * @param sequence the last record that was stored, or empty before the first
 * @param subSequence the last stored index within that record, if it is an aggregate, or {@link #WHOLE}
 * @param notBefore where the reading starts while there is no sequence number; the epoch stands for the beginning
 * @param readUntil nothing that arrived before this is unread. It moves on an idle shard too, which is what tells a
 *     quiet shard from one whose records outlived the retention
 * @param finished whether the shard is closed and has nothing more to give
 */
record ShardCheckpoint(String sequence, int subSequence, Instant notBefore, Instant readUntil, boolean finished) {

    static final int WHOLE = Integer.MAX_VALUE;

    static ShardCheckpoint unread(Instant notBefore, Instant readUntil) {
        return new ShardCheckpoint("", WHOLE, notBefore, readUntil, false);
    }

    static ShardCheckpoint parse(ByteString stored) {
        List<String> parts = Splitter.on(' ').splitToList(stored.toStringUtf8());
        return new ShardCheckpoint(
                parts.get(0),
                Integer.parseInt(parts.get(1)),
                Instant.parse(parts.get(2)),
                Instant.parse(parts.get(3)),
                Boolean.parseBoolean(parts.get(4)));
    }

    ByteString toBytes() {
        return ByteString.copyFromUtf8(
                sequence + " " + subSequence + " " + notBefore + " " + readUntil + " " + finished);
    }

    /** The first index within this record that is yet to be stored, or {@link #WHOLE} if none is wanted. */
    int firstWanted(String recordSequence, Instant arrival) {
        if (sequence.isEmpty()) {
            return arrival.isBefore(notBefore) ? WHOLE : 0;
        }
        if (recordSequence.equals(sequence)) {
            return subSequence == WHOLE ? WHOLE : subSequence + 1;
        }
        return 0;
    }

    ShardCheckpoint after(String recordSequence, int index, Instant arrival) {
        return new ShardCheckpoint(recordSequence, index, notBefore, arrival, false);
    }

    ShardCheckpoint withReadUntil(Instant time) {
        return new ShardCheckpoint(sequence, subSequence, notBefore, Comparators.max(readUntil, time), finished);
    }

    ShardCheckpoint finish() {
        return new ShardCheckpoint(sequence, subSequence, notBefore, readUntil, true);
    }
}
