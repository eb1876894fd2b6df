package dev.serai.broker.internal.embedded.catalog;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.embedded.store.Changes;
import java.util.BitSet;
import java.util.List;

/**
 * Frees the parts of a topic's log that nothing needs, wherever they lie. It finds them in three ways.
 *
 * <ul>
 *   <li>The round that takes the last message of a chunk out of the backlogs deletes that chunk.
 *   <li>A <i>sweep</i> goes through the stored headers, when many chunks may have become unneeded at once.
 *   <li><i>Thinning</i> rewrites a chunk with only the messages that are needed.
 * </ul>
 *
 * <p>The last two go in {@linkplain #step steps}. None of this state is stored, because each start sweeps the whole log.
 */
final class Trimmer {

    private static final int RELEASED_CHUNKS_PER_ROUND = 1024;
    private static final int HEADERS_PER_READ = 256;
    private static final long NOWHERE = Long.MAX_VALUE;

    private final TopicLog log;
    private final LiveTopic topic;

    /** Offsets whose chunks are still stored, and may have just lost their last reader. */
    private final OffsetSet released = new OffsetSet();

    /** The first offsets of the chunks that may hold unneeded messages beside needed ones. */
    private final OffsetSet partlyNeeded = new OffsetSet();

    private long sweepPosition = NOWHERE;
    private long nextSweepFrom = NOWHERE;

    /** No chunk below this offset is kept by retention alone. */
    private long retainedFrom = NOWHERE;

    /** Zero between the passes of thinning. */
    private long thinBelow;

    private long endAtLastThinning;

    Trimmer(LiveTopic topic, TopicLog log) {
        this.topic = topic;
        this.log = log;
        endAtLastThinning = log.end();
    }

    /** A subscription is done with this offset. */
    void released(long offset) {
        released.add(offset);
    }

    /** Asks for a sweep from this offset on. A sweep that is under way ends first, so that none can starve. */
    void sweepFrom(long offset) {
        nextSweepFrom = Math.min(nextSweepFrom, offset);
    }

    /** Asks for a sweep of the chunks that retention has kept. */
    void sweepRetained() {
        sweepFrom(retainedFrom);
        retainedFrom = NOWHERE;
    }

    /**
     * Starts a pass of thinning, and returns whether it did. It leaves out what was published since the last call, which
     * consumers that keep up are about to finish. A log that is at most twice its largest backlog is not even read.
     */
    boolean startThinning() {
        boolean starts = partlyNeeded.size() > 0 && log.storedBytes() > 2 * topic.largestBacklogBytes();
        if (starts) {
            thinBelow = endAtLastThinning;
        }
        endAtLastThinning = log.end();
        return starts;
    }

    /** Deletes the chunks that this round has finished. */
    void trimReleased(Changes changes) {
        for (int chunks = 0; chunks < RELEASED_CHUNKS_PER_ROUND && released.size() > 0; chunks++) {
            ChunkHeader chunk = log.headerAt(released.next(0));
            released.removeThrough(chunk.last());
            examine(chunk, changes);
        }
    }

    /**
     * The round has been written. Only now can a sweep start, since it sees only the store. Returns whether there is more
     * to do.
     */
    boolean roundWritten() {
        if (sweepPosition == NOWHERE) {
            sweepPosition = nextSweepFrom;
            nextSweepFrom = NOWHERE;
        }
        return sweepPosition != NOWHERE || thinBelow > 0 || released.size() > 0;
    }

    /** Sweeps or thins as far as the quota allows. It must come before any other change to this round's chunks. */
    void step(ReadQuota quota, Changes changes) {
        if (sweepPosition != NOWHERE) {
            while (sweepPosition != NOWHERE && !quota.isUsedUp()) {
                sweepSome(quota, changes);
            }
        } else {
            while (thinBelow > 0 && !quota.isUsedUp()) {
                thinNext(quota, changes);
            }
        }
    }

    private void sweepSome(ReadQuota quota, Changes changes) {
        List<ChunkHeader> chunks = log.writtenHeaders(sweepPosition, HEADERS_PER_READ);
        for (ChunkHeader chunk : chunks) {
            takeUp(chunk, quota);
            examine(chunk, changes);
            sweepPosition = chunk.last() + 1;
            if (quota.isUsedUp()) {
                break;
            }
        }
        if (chunks.isEmpty() || isLastOfSweep(chunks.get(chunks.size() - 1))) {
            retainedFrom = Math.min(retainedFrom, sweepPosition);
            sweepPosition = NOWHERE;
        }
    }

    private boolean isLastOfSweep(ChunkHeader chunk) {
        return sweepPosition > chunk.last() && topic.needsAllAfter(chunk);
    }

    private void thinNext(ReadQuota quota, Changes changes) {
        long first = partlyNeeded.next(0);
        if (first == NONE || first >= thinBelow) {
            thinBelow = 0;
            return;
        }
        ChunkHeader chunk = log.headerAt(first);
        takeUp(chunk, quota);
        if (examine(chunk, changes)) {
            thin(chunk, changes);
        }
        partlyNeeded.remove(first);
    }

    /** Each rewrite at least halves a chunk, so all of them together write less than the publishes did. */
    private void thin(ChunkHeader chunk, Changes changes) {
        BitSet needed = topic.neededIn(chunk);
        if (needed.cardinality() < chunk.messages()) {
            try {
                Chunk thinned = log.read(chunk).keepOnly(needed);
                if (thinned.header().messageBytes() <= chunk.messageBytes() / 2) {
                    log.replace(chunk, thinned, changes);
                }
            } catch (BrokerException unreadable) {
                // It stays as it is, and the subscription that needs it reports the damage.
            }
        }
    }

    /** A step deals with this chunk now, so {@link #trimReleased} must not look for it again. */
    private void takeUp(ChunkHeader chunk, ReadQuota quota) {
        // About as much work as four records, and more where there are many backlogs to ask.
        quota.count(4 + (topic.subscriptionCount() + topic.snapshots().size()) / 8, 0);
        for (long offset = released.next(chunk.first()); chunk.contains(offset); offset = released.next(offset)) {
            released.remove(offset);
        }
    }

    /** Deletes a chunk if nothing needs it. Returns whether it stays only for the backlogs. */
    @CanIgnoreReturnValue
    private boolean examine(ChunkHeader chunk, Changes changes) {
        if (topic.retains(chunk)) {
            retainedFrom = Math.min(retainedFrom, chunk.first());
            return false;
        }
        if (!topic.needs(chunk)) {
            partlyNeeded.remove(chunk.first());
            log.delete(chunk, changes);
            return false;
        }
        if (chunk.messages() > 1) {
            partlyNeeded.add(chunk.first());
        }
        return true;
    }
}
