package dev.serai.broker.internal.deduplication;

import java.util.concurrent.CompletableFuture;

/** Where a backend stores the deduplication keys of processed messages, until their retention ends. */
public interface ProcessedKeyStore {

    /** A store that reads on the caller's thread returns a future that is already complete. */
    CompletableFuture<Boolean> contains(DeduplicationKey key);

    /** Every later call of {@link #contains} sees the key, even before it is on disk. */
    void add(DeduplicationKey key);
}
