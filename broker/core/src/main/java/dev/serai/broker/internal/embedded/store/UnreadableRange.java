package dev.serai.broker.internal.embedded.store;

import java.math.BigInteger;
import java.util.function.Consumer;

/**
 * The keys of {@link Keys#SCHEDULED} at which a scan fails. A damaged block hides which records it had, so the end of
 * the range can be found only by trying.
 *
 * @param last its last key
 * @param end the key after that, from which a scan works again; at most {@link #endOfTopic}
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record UnreadableRange(byte[] last, byte[] end) {

    private static final int NUMBER_BITS = Long.SIZE - 1;

    /** A key past all of a topic's messages. */
    static byte[] endOfTopic(long topic) {
        return Keys.SCHEDULED.of(topic, Long.MAX_VALUE, 0);
    }

    /**
     * Finds the range that begins at a key. Its steps start small, so that they do not pass over what lies between two
     * damaged blocks.
     *
     * @param read reads the first record from a key on, or throws {@link StoreException}
     */
    public static UnreadableRange from(byte[] first, Consumer<byte[]> read) {
        long topic = Keys.number(first, 0);
        BigInteger failing = indexOf(first);
        BigInteger working = indexOf(endOfTopic(topic));
        for (BigInteger step = BigInteger.ONE; ; step = step.shiftLeft(1)) {
            BigInteger tried = failing.add(step.min(working.subtract(failing).shiftRight(1)));
            if (tried.equals(failing)) {
                return new UnreadableRange(keyAt(topic, failing), keyAt(topic, working));
            }
            try {
                read.accept(keyAt(topic, tried));
                working = tried;
            } catch (StoreException unreadable) {
                failing = tried;
            }
        }
    }

    /** A key's time and number, as one number. */
    private static BigInteger indexOf(byte[] key) {
        return BigInteger.valueOf(Keys.number(key, 1))
                .shiftLeft(NUMBER_BITS)
                .add(BigInteger.valueOf(Keys.number(key, 2)));
    }

    private static byte[] keyAt(long topic, BigInteger index) {
        return Keys.SCHEDULED.of(topic, index.shiftRight(NUMBER_BITS).longValue(), index.longValue() & Long.MAX_VALUE);
    }
}
