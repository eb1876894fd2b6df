package dev.serai.broker.internal.embedded;

import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.embedded.log.Chunk;

/** One of those among whom a subscription shares out its messages in a round. */
interface Taker {

    /** Whether it may want another message. */
    boolean hasRoom();

    /** Whether it takes this one. After true for a suspect, {@link #take} must follow. */
    boolean accepts(int size, boolean suspect);

    void take(Lease lease, Chunk chunk);
}
