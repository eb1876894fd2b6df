package dev.serai.kafka.retention;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a pass of {@link LogCleanup} has found, kept until the next pass can compare its own findings with it. */
final class TwoPassMap<K, V> {
    private Map<K, V> previous = Map.of();
    private Map<K, V> current = new HashMap<>();

    /** Records what this pass has found, and returns what the pass before it found for the same key, if anything. */
    @Nullable
    V put(K key, V value) {
        current.put(key, value);
        return previous.get(key);
    }

    void endPass() {
        previous = current;
        current = new HashMap<>();
    }
}
