package dev.serai.broker.spi;

import java.util.concurrent.CompletableFuture;

/** A broker that the test kit can crash. The embedded one is. */
public interface Crashable {

    /**
     * Stores the calls made so far, drops all that is only in memory, and recovers from the store as a new process does.
     * Every delivery becomes void and every pull stream fails, but subscribers stay attached.
     *
     * @return completes once the broker has recovered
     */
    CompletableFuture<Void> crash();
}
