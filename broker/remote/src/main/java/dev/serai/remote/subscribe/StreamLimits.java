package dev.serai.remote.subscribe;

/** What a stream tells the server: send no more while this many of its messages, or bytes, are unacked. */
record StreamLimits(long maxMessages, long maxBytes) {

    /** Whether the difference is worth a new stream. */
    boolean differMuchFrom(StreamLimits other) {
        return maxBytes / 2 > other.maxBytes || other.maxBytes / 2 > maxBytes;
    }
}
