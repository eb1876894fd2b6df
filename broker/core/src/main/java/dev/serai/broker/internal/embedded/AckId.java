package dev.serai.broker.internal.embedded;

import com.google.common.hash.HashCode;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Names one delivery to a client in another process.
 *
 * @param nonce the subscription's count of seeks, then random bits that tell deliveries apart even across a crash
 */
record AckId(long subscriptionId, long offset, long nonce) {

    private static final byte VERSION = 1;
    private static final int BYTES = 1 + 3 * Long.BYTES;
    private static final int CHARACTERS = (BYTES * 4 + 2) / 3;

    private static final int RANDOM_BITS = 48;

    static AckId issue(long subscriptionId, long offset, long seeks) {
        long random = ThreadLocalRandom.current().nextLong(1L << RANDOM_BITS);
        return new AckId(subscriptionId, offset, seeks << RANDOM_BITS | random);
    }

    /** Null if we did not make it. */
    static @Nullable AckId parse(String text) {
        // The decoder ignores the last character's four spare bits, which we leave at zero.
        if (text.length() != CHARACTERS || "AQgw".indexOf(text.charAt(CHARACTERS - 1)) < 0) {
            return null;
        }
        try {
            ByteBuffer bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text));
            return bytes.remaining() == BYTES && bytes.get() == VERSION
                    ? new AckId(bytes.getLong(), bytes.getLong(), bytes.getLong())
                    : null;
        } catch (IllegalArgumentException notBase64) {
            return null;
        }
    }

    boolean followsSameSeek(AckId other) {
        return (nonce ^ other.nonce) >>> RANDOM_BITS == 0;
    }

    String text() {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes());
    }

    /** Its form among the {@link ProcessedKeys}, where its length tells it from a deduplication key. */
    HashCode digest() {
        return HashCode.fromBytes(bytes());
    }

    private byte[] bytes() {
        return ByteBuffer.allocate(BYTES)
                .put(VERSION)
                .putLong(subscriptionId)
                .putLong(offset)
                .putLong(nonce)
                .array();
    }
}
