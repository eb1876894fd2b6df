package dev.serai.broker;

import java.util.concurrent.CompletableFuture;

/** This process's time as the leader for a role, which is called its term. See {@link Broker#lead}. */
public interface Leadership extends AutoCloseable {

    /**
     * The broker's state, fenced: once a successor has begun, a write through this fails. A process that was paused
     * can therefore repeat some of its successor's work, but cannot move a checkpoint back.
     */
    StateStore state();

    /** Completes when the term is over, for any reason. Stop the work, and ask to lead again. */
    CompletableFuture<Void> ended();

    /** Ends the term, so that another process can take over at once. */
    @Override
    void close();
}
