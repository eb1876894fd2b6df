package dev.serai.broker.internal.embedded.log;

/**
 * Limits how much one stage of a round reads, across all topics, since every publish waits for the round. It counts bytes
 * instead of time, so the same calls always give the same rounds. A {@link TopicLog} counts its reads of the store, and a
 * reader counts the messages that it copies or decodes. For one thread.
 */
public final class ReadQuota {

    /** A few milliseconds of work. A reader checks before each chunk, so it can pass this by one. */
    public static final long BYTES = 4 << 20;

    /** What takes time whatever its size counts as this many bytes. */
    private static final int ACCESS_BYTES = 4 << 10;

    private static final int RECORD_BYTES = 512;

    private long used;

    /** Starts the next stage, with the whole quota. */
    public void renew() {
        used = 0;
    }

    public long used() {
        return used;
    }

    public boolean isUsedUp() {
        return used >= BYTES;
    }

    /** What a message or a stored record of this size counts as. */
    public static long costOf(long size) {
        return RECORD_BYTES + size;
    }

    /** Counts the work on a message or a stored record of this size. */
    public void count(long size) {
        used += costOf(size);
    }

    /** Counts the work on several, which have this size together. */
    public void count(int messages, long bytes) {
        used += (long) messages * RECORD_BYTES + bytes;
    }

    /** Counts one call of the store. */
    void countAccess() {
        used += ACCESS_BYTES;
    }
}
