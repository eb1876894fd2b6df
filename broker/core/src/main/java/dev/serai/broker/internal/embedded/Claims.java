package dev.serai.broker.internal.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import dev.serai.broker.internal.delivery.prefetch.LocalDelivery;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The deduplication keys that one subscription has in flight, and the duplicates that wait on each. */
final class Claims {

    /** A digest is of one size however long the key, and keeps the user's key off the disk. */
    record Key(HashCode digest, long retentionMillis) {
        static Key of(String key, Duration retention) {
            return new Key(Hashing.sha256().hashString(key, UTF_8), LocalDelivery.boundedMillis(retention));
        }
    }

    private record Claim(LocalDelivery holder, List<LocalDelivery> waiting) {}

    private final long keySpace;
    private final ProcessedKeys processedKeys;
    private final Map<HashCode, Claim> claims = new HashMap<>();
    private final Map<LocalDelivery, Key> held = new HashMap<>();

    Claims(long keySpace, ProcessedKeys processedKeys) {
        this.keySpace = keySpace;
        this.processedKeys = processedKeys;
    }

    boolean isProcessed(Key key) {
        return processedKeys.contains(keySpace, key.digest());
    }

    boolean holdsAnother(Key key, LocalDelivery delivery) {
        return !held.getOrDefault(delivery, key).digest().equals(key.digest());
    }

    /** Gives the key to a delivery, unless another has it. */
    boolean take(Key key, LocalDelivery delivery) {
        Claim claim = claims.putIfAbsent(key.digest(), new Claim(delivery, new ArrayList<>()));
        if (claim == null) {
            held.put(delivery, key);
        }
        return claim == null || claim.holder().equals(delivery);
    }

    void await(Key key, LocalDelivery duplicate) {
        requireNonNull(claims.get(key.digest())).waiting().add(duplicate);
    }

    /** Frees a delivery's key, storing it if the message was processed, and returns the duplicates that waited. */
    List<LocalDelivery> end(LocalDelivery delivery, boolean processed) {
        Key key = held.remove(delivery);
        if (key == null) {
            return List.of();
        }
        if (processed) {
            processedKeys.add(keySpace, key.digest(), key.retentionMillis());
        }
        return requireNonNull(claims.remove(key.digest())).waiting();
    }

    List<LocalDelivery> takeWaiting() {
        List<LocalDelivery> waiting = new ArrayList<>();
        for (Claim claim : claims.values()) {
            waiting.addAll(claim.waiting());
            claim.waiting().clear();
        }
        return waiting;
    }
}
