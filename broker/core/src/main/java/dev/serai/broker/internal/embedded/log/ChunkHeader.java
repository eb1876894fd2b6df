package dev.serai.broker.internal.embedded.log;

import com.google.common.primitives.ImmutableLongArray;
import com.google.common.primitives.Longs;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Varints;
import dev.serai.broker.internal.message.MessageIds;
import java.util.Arrays;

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
 * @param scheduledNumbers for each offset, the number under which its message was scheduled, or zero; empty if none was
 */
public record ChunkHeader(
        long first,
        long last,
        long publishMillis,
        Recipients recipients,
        int bytes,
        int messages,
        int messageBytes,
        ImmutableLongArray scheduledNumbers) {

    private static final long DEAD_LETTERS = 1;
    private static final int FLAG_BITS = 4;
    private static final int FIXED_FIELDS = 6;

    static ChunkHeader decode(byte[] key, byte[] value) {
        long[] fields = Varints.decode(value, FIXED_FIELDS);
        return new ChunkHeader(
                fields[0],
                Keys.number(key, 1),
                fields[1],
                new Recipients((fields[2] & DEAD_LETTERS) != 0, fields[2] >>> FLAG_BITS),
                (int) fields[3],
                (int) fields[4],
                (int) fields[5],
                ImmutableLongArray.copyOf(Arrays.copyOfRange(fields, FIXED_FIELDS, fields.length)));
    }

    byte[] encode() {
        long flags = (recipients.onlySubscription() << FLAG_BITS) | (recipients.deadLetters() ? DEAD_LETTERS : 0);
        long[] fixed = {first, publishMillis, flags, bytes, messages, messageBytes};
        return Varints.encode(Longs.concat(fixed, scheduledNumbers.toArray()));
    }

    /** The offset in the id of the message at this offset. The two differ only if it was scheduled. */
    long offsetInId(long offset) {
        long index = offset - first;
        long number = index < scheduledNumbers.length() ? scheduledNumbers.get((int) index) : 0;
        return number == 0 ? offset : MessageIds.offsetOfScheduled(number);
    }

    /** Whether every offset holds a message. */
    public boolean isFull() {
        return messages == last - first + 1;
    }

    public boolean contains(long offset) {
        return first <= offset && offset <= last;
    }
}
