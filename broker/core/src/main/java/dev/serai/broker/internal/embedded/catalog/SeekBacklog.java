package dev.serai.broker.internal.embedded.catalog;

import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.embedded.store.Varints;
import java.util.Map;
import java.util.TreeMap;

/**
 * The backlog that a seek is building. It starts empty, at the end of the log. The seek adds older messages to it, and newer
 * ones join it as they join any backlog.
 */
public final class SeekBacklog {

    final Backlog backlog;

    /** See {@link SubscriptionRecords#settledBytes}. */
    long settledBytes;

    /** The record of each page of the backlog, as of the last {@link #encodeChanges}. */
    final Map<Long, byte[]> pages = new TreeMap<>();

    SeekBacklog(TopicLog log) {
        backlog = new Backlog(log.end(), new OffsetSet(), log.end());
        settledBytes = log.appendedBytes();
    }

    /** Adds messages from before the seek, which have this size together. */
    public void add(long bytes, long... offsets) {
        for (long offset : offsets) {
            backlog.add(offset);
        }
        settledBytes -= bytes;
    }

    public boolean contains(long offset) {
        return backlog.contains(offset);
    }

    /** Encodes the pages that have changed. Each step does that, so the last round only has to write them. */
    public void encodeChanges() {
        backlog.drainChanges((page, ranges) -> pages.put(page, Varints.encode(ranges)));
    }

    /** See {@link LiveSubscription#skip}. */
    void skip(long offset, int size) {
        backlog.extendTo(offset + 1);
        backlog.remove(offset);
        settledBytes += size;
    }
}
