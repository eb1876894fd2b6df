package dev.serai.broker.internal.message;

import com.google.common.hash.Hashing;

/** The 64 bits by which an ordering key is known. They also choose a key's Kafka partition, so they must never change. */
public final class KeyFingerprint {

    private KeyFingerprint() {}

    /** The result is never zero, which stands for no key. */
    public static long of(byte[] key) {
        return Hashing.farmHashFingerprint64().hashBytes(key).asLong() | Long.MIN_VALUE;
    }
}
