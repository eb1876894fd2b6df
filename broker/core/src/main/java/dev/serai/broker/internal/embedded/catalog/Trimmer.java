package dev.serai.broker.internal.embedded.catalog;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.embedded.store.Changes;
import java.util.List;

/** Deletes each chunk of a topic once nothing needs it, wherever in the log it lies. */
final class Trimmer {

    private static final int CHUNKS_PER_ROUND = 1024;

    private final TopicLog log;
    private final LiveTopic topic;

    /** Offsets whose chunks are still stored, and may have just lost their last reader. */
    private final OffsetSet candidates = new OffsetSet();

    private long sweepFrom = NONE;

    Trimmer(LiveTopic topic, TopicLog log) {
        this.topic = topic;
        this.log = log;
    }

    /** A subscription is done with this offset. */
    void released(long offset) {
        candidates.add(offset);
    }

    /**
     * Looks at every chunk: after a start, which forgets the candidates, or when many chunks may have become unneeded
     * at once.
     */
    void sweep() {
        sweepFrom = 0;
    }

    void trim(Changes changes) {
        for (int chunks = 0; chunks < CHUNKS_PER_ROUND && candidates.size() > 0; chunks++) {
            ChunkHeader chunk = log.headerAt(candidates.next(0));
            candidates.removeThrough(chunk.last());
            if (!topic.needs(chunk)) {
                log.delete(chunk, changes);
            }
        }
    }

    /** Reads the store, so it runs between rounds. Returns whether there is more to do. */
    boolean findMore() {
        if (sweepFrom != NONE) {
            List<ChunkHeader> chunks = log.writtenHeaders(sweepFrom, CHUNKS_PER_ROUND);
            chunks.stream().filter(chunk -> !topic.needs(chunk)).forEach(chunk -> candidates.add(chunk.first()));
            ChunkHeader last = chunks.isEmpty() ? null : chunks.get(chunks.size() - 1);
            sweepFrom = last == null || topic.needsAllAfter(last) ? NONE : last.last() + 1;
        }
        return sweepFrom != NONE || candidates.size() > 0;
    }
}
