package dev.serai.broker.internal.embedded.log;

import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Varints;

/**
 * What is known of a chunk without reading it: enough to trim it, expire it or give its age.
 *
 * @param first its first offset
 * @param last its last offset
 * @param publishMillis the wall time that its messages share
 * @param recipients the subscriptions that its messages are for
 * @param bytes its encoded size
 * @param messages how many of its offsets hold a message
 * @param messageBytes the size of those messages
 */
public record ChunkHeader(
        long first, long last, long publishMillis, Recipients recipients, int bytes, int messages, int messageBytes) {

    private static final long DEAD_LETTERS = 1;
    private static final int FLAG_BITS = 4;

    static ChunkHeader decode(byte[] key, byte[] value) {
        long[] fields = Varints.decode(value, 6);
        return new ChunkHeader(
                fields[0],
                Keys.number(key, 1),
                fields[1],
                new Recipients((fields[2] & DEAD_LETTERS) != 0, fields[2] >>> FLAG_BITS),
                (int) fields[3],
                (int) fields[4],
                (int) fields[5]);
    }

    byte[] encode() {
        long flags = (recipients.onlySubscription() << FLAG_BITS) | (recipients.deadLetters() ? DEAD_LETTERS : 0);
        return Varints.encode(first, publishMillis, flags, bytes, messages, messageBytes);
    }

    /** Whether every offset holds a message. */
    public boolean isFull() {
        return messages == last - first + 1;
    }

    public boolean contains(long offset) {
        return first <= offset && offset <= last;
    }
}
