package dev.serai.kafka.fetch;

import java.nio.ByteBuffer;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Copies the values of one poll until they reach a limit, and skips the rest. Kafka's own limits count compressed bytes, so a
 * small response could otherwise fill the heap. For the consumer's thread.
 */
final class BoundedDeserializer extends ByteArrayDeserializer {

    private static final byte[] SKIPPED = new byte[0];

    private final long limit;
    private long copied;

    BoundedDeserializer(long limit) {
        this.limit = limit;
    }

    @SuppressWarnings({"ArrayEquals", "ReferenceEquality"}) // The marker is known by its identity.
    static boolean wasSkipped(byte @Nullable [] value) {
        return value == SKIPPED;
    }

    /** Begins the next poll. */
    void reset() {
        copied = 0;
    }

    @Override
    public byte[] deserialize(String topic, Headers headers, ByteBuffer value) {
        if (copied >= limit) {
            return SKIPPED;
        }
        byte[] copy = new byte[value.remaining()];
        value.get(copy);
        copied += copy.length;
        return copy;
    }
}
