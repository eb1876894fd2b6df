package dev.serai.broker.internal.embedded;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.log.ChunkHeader;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.rules.ResourceRules;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the messages of one subscription that have outlived its retention, in passes from the oldest on. */
final class Retention {

    /** Drops a message unless it is in flight, and tells whether it did. */
    interface Dropper {
        boolean drop(Chunk chunk, long offset);
    }

    private static final Logger LOG = LoggerFactory.getLogger(Retention.class);

    private static final int CHUNKS_PER_ROUND = 128;
    private static final long BYTES_PER_ROUND = 16 << 20;

    private final String name;
    private final Duration period;
    private final boolean sparesDeadLetters;
    private final LiveTopic topic;
    private final TopicLog log;
    private final Backlog backlog;

    /** Where a pass starts. Only spared dead letters lie below. */
    private long floor;

    private long position;
    private long droppedInPass;

    Retention(Subscription settings, LiveTopic topic, Backlog backlog) {
        name = settings.getName();
        sparesDeadLetters = !settings.hasMessageRetentionDuration();
        period = Duration.ofMillis(Durations.toMillis(ResourceRules.retentionOf(settings)));
        this.topic = topic;
        log = topic.log();
        this.backlog = backlog;
    }

    /** Whether a chunk is within the subscription's own retention. */
    boolean covers(ChunkHeader chunk, long wallMillis) {
        return wallMillis - chunk.publishMillis() < period.toMillis();
    }

    /** How long the oldest message that can expire has left; null if there is none. */
    @Nullable
    Duration left(long wallMillis) {
        long oldest = backlog.next(floor);
        ChunkHeader header = oldest == NONE ? null : log.headerAt(oldest);
        if (header == null || spares(header)) {
            return null;
        }
        return Duration.ofMillis(Math.max(0, header.publishMillis() - expiredUpTo(wallMillis)));
    }

    /** The latest publish time that has outlived both its own retention and the topic's. */
    long expiredUpTo(long wallMillis) {
        return wallMillis
                - Math.max(
                        period.toMillis(), Durations.toMillis(topic.settings().getMessageRetentionDuration()));
    }

    /** Does some of a pass, and tells whether there is more. */
    boolean step(long wallMillis, Dropper dropper) {
        long bytes = 0;
        for (int chunks = 0; chunks < CHUNKS_PER_ROUND && bytes < BYTES_PER_ROUND; chunks++) {
            long offset = backlog.next(position);
            if (offset == NONE) {
                return endPass();
            }
            ChunkHeader header = log.headerAt(offset);
            if (spares(header)) {
                floor = backlog.next(floor) == offset ? header.last() + 1 : floor;
            } else if (!covers(header, wallMillis) && !topic.retainsByItself(header, wallMillis)) {
                dropAll(log.chunkAt(offset), offset, dropper);
                bytes += header.bytes();
            } else {
                return endPass();
            }
            position = header.last() + 1;
        }
        return true;
    }

    private boolean spares(ChunkHeader chunk) {
        return sparesDeadLetters && chunk.audience().deadLetters();
    }

    private void dropAll(Chunk chunk, long first, Dropper dropper) {
        for (long offset = first;
                offset != NONE && offset <= chunk.header().last();
                offset = backlog.next(offset + 1)) {
            droppedInPass += dropper.drop(chunk, offset) ? 1 : 0;
        }
    }

    private boolean endPass() {
        if (droppedInPass > 0) {
            LOG.warn("{} message(s) of {} expired unacked, at its retention of {}.", droppedInPass, name, period);
        }
        droppedInPass = 0;
        position = floor;
        return false;
    }
}
