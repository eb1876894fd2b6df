package dev.serai.broker.internal.embedded.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The layout of the store. A key is a table's tag, then big-endian 64-bit numbers, so that keys sort as their numbers
 * do. Values are {@link Varints} unless noted. Any change here is a change of {@link DataDirectory#FORMAT}.
 *
 * <p>Topics and subscriptions are keyed by a number that is never reused, so a recreated one inherits nothing.
 */
public enum Keys {
    /** No numbers: the next number to give to a topic, subscription, snapshot or revision. */
    NEXT_ID('n'),
    /** Topic: its {@code Topic} protobuf. */
    TOPIC('t'),
    /** Topic: end offset, bytes ever appended, bytes stored, messages that nobody received, duplicate publishes. */
    LOG('l'),
    /**
     * Topic, last offset: first offset, publish time, flags (from bit 4, its only subscription), size, messages, their
     * size. If any of them was scheduled, then for each offset that message's number, or zero.
     */
    CHUNK_HEADER('h'),
    /**
     * Topic, last offset: a version byte, then length-delimited {@code PubsubMessage} protobufs. Only a redriven one
     * has an id, its first.
     */
    CHUNK('c'),
    /**
     * Topic: the last number given to a scheduled message, how many wait, their size, the first one's time and number.
     */
    SCHEDULE('W'),
    /** Topic, the wall time at which it is due, its number: a {@code PubsubMessage} protobuf that waits. Its id is the digest of its deduplication id, if it has one. */
    SCHEDULED('w'),
    /** Topic, the offset in a scheduled message's id: its offset in the log, for as long as a chunk has it. */
    SCHEDULED_OFFSET('I'),
    /** Subscription, topic: its {@code Subscription} protobuf. */
    SUBSCRIPTION('s'),
    /**
     * Subscription: cursor, bytes settled, dead-lettered, expired, duplicates, first offset, wall time of last use,
     * seeks, skipped, redriven.
     */
    PROGRESS('p'),
    /** Subscription: the wall time at which it was paused. */
    PAUSED('z'),
    /** Subscription, page: the unacked offsets of that page below the cursor, as ranges. */
    UNACKED('u'),
    /** Subscription: the offsets in flight in this JVM, as ranges. */
    LEASES('f'),
    /** Subscription, offset: failures, crashes, wall time of the next attempt. From format 4 on, also its retry delay or zero. */
    ATTEMPTS('a'),
    /** Subscription, offset: why its last attempt failed, in UTF-8. */
    LAST_ERROR('r'),
    /**
     * Subscription, offset: the generation and number in the ack id of an exactly-once lease, and its wall-time
     * deadline.
     */
    PULLED('e'),
    /** Snapshot, topic: its {@code Snapshot} protobuf. */
    SNAPSHOT('m'),
    /** Snapshot: a cursor, then the unacked offsets below it, as ranges. */
    SNAPSHOT_BACKLOG('b'),

    /** Snapshot: the subscription that it was taken of. */
    SNAPSHOT_SOURCE('o'),
    /** Revision: its {@code Schema} protobuf. */
    SCHEMA('d'),
    /**
     * Subscription, with its seeks from bit 40, then a deduplication key's digest or an ack id: the wall time at which
     * it is forgotten. Or topic, then a deduplication id's digest: that time, and the offset in the first message's id.
     */
    PROCESSED('k'),
    /** Wall time, then a whole {@link #PROCESSED} key: nothing. */
    PROCESSED_EXPIRY('x'),
    /** No numbers, then a {@code StateStore} key in UTF-8: its value, as given. */
    STATE('v');

    private final byte tag;

    Keys(char tag) {
        this.tag = (byte) tag;
    }

    /** A key of this table or, with fewer numbers, a prefix of its keys. */
    public byte[] of(long... numbers) {
        ByteBuffer key = ByteBuffer.allocate(1 + numbers.length * Long.BYTES).put(tag);
        for (long number : numbers) {
            key.putLong(number);
        }
        return key.array();
    }

    /** A key of this table that ends in bytes. */
    public byte[] of(long number, byte[] tail) {
        return Bytes.concat(of(number), tail);
    }

    /** A key of this table that is all text. */
    public byte[] of(String text) {
        return Bytes.concat(of(), text.getBytes(UTF_8));
    }

    /** The text of a key that is all text. */
    public static String text(byte[] key) {
        return new String(key, 1, key.length - 1, UTF_8);
    }

    /** Whether a key's value is messages, which are large and written once. */
    static boolean isOfMessages(byte[] key) {
        return key[0] == CHUNK.tag || key[0] == SCHEDULED.tag;
    }

    /** One of a key's numbers. */
    public static long number(byte[] key, int index) {
        return ByteBuffer.wrap(key).getLong(1 + index * Long.BYTES);
    }

    /** The bytes that follow a key's one number. */
    public static byte[] tail(byte[] key) {
        return Arrays.copyOfRange(key, 1 + Long.BYTES, key.length);
    }

    /** The first key past all that start with the prefix. */
    public static byte[] after(byte[] prefix) {
        int length = prefix.length;
        while (prefix[length - 1] == (byte) 0xff) {
            length--;
        }
        byte[] after = Arrays.copyOf(prefix, length);
        after[length - 1]++;
        return after;
    }
}
