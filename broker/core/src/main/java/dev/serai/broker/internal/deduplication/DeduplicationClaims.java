package dev.serai.broker.internal.deduplication;

import static java.util.Objects.requireNonNull;

import com.google.common.hash.HashCode;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The deduplication keys of one subscription: which delivery holds each key, and which duplicates wait for it. See
 * {@link dev.serai.broker.Delivery#claim} for what a consumer is promised.
 *
 * <p>A delivery may be processed if {@link #tryClaim} gives it the key, and {@link #isProcessed} then says no. In that
 * order, no other delivery can store the key between the two steps. This class is not thread-safe.
 *
 * @param <D> the backend's type for a delivery
 */
public final class DeduplicationClaims<D> {

    private record Claim<D>(D holder, List<D> duplicates) {}

    private final ProcessedKeyStore processedKeys;
    private final Map<HashCode, Claim<D>> claimsByDigest = new HashMap<>();
    private final Map<D, DeduplicationKey> keysByHolder = new HashMap<>();

    public DeduplicationClaims(ProcessedKeyStore processedKeys) {
        this.processedKeys = processedKeys;
    }

    /**
     * Gives the key to a delivery, unless another delivery holds it.
     *
     * @return whether this delivery now holds the key
     * @throws BrokerException if the delivery holds a different key
     */
    public boolean tryClaim(D delivery, DeduplicationKey key) {
        if (!keysByHolder.getOrDefault(delivery, key).digest().equals(key.digest())) {
            // Two deliveries that each waited for the other's key would wait for ever.
            throw new BrokerException(Code.FAILED_PRECONDITION, "A delivery can claim only one key.");
        }
        Claim<D> earlier = claimsByDigest.putIfAbsent(key.digest(), new Claim<>(delivery, new ArrayList<>()));
        if (earlier == null) {
            keysByHolder.put(delivery, key);
        }
        return earlier == null || earlier.holder().equals(delivery);
    }

    /** Whether a message with this key was processed. It reads only the store, and so needs no lock of the caller's. */
    public CompletableFuture<Boolean> isProcessed(DeduplicationKey key) {
        return processedKeys.contains(key);
    }

    /** Makes a duplicate wait for the delivery that holds its key, after {@link #tryClaim} has refused it. */
    public void addDuplicate(D duplicate, DeduplicationKey key) {
        requireNonNull(claimsByDigest.get(key.digest())).duplicates().add(duplicate);
    }

    /**
     * Frees the key of a delivery that has ended, if it holds one, and stores the key if the message was processed.
     *
     * @return the duplicates that waited for it, which the caller must now ack or deliver again
     */
    public List<D> release(D delivery, boolean processed) {
        DeduplicationKey key = keysByHolder.remove(delivery);
        if (key == null) {
            return List.of();
        }
        List<D> duplicates = requireNonNull(claimsByDigest.remove(key.digest())).duplicates();
        if (processed) {
            processedKeys.add(key);
        }
        return duplicates;
    }

    /** Removes and returns all the waiting duplicates. The holders keep their keys. */
    public List<D> removeDuplicates() {
        List<D> duplicates = new ArrayList<>();
        for (Claim<D> claim : claimsByDigest.values()) {
            duplicates.addAll(claim.duplicates());
            claim.duplicates().clear();
        }
        return duplicates;
    }
}
