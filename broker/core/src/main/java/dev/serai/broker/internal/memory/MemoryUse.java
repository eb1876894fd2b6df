package dev.serai.broker.internal.memory;

/**
 * What memory of the {@link MemoryBudget} is for. Code that holds memory for one use may wait only for a later one, or for
 * the same at a greater {@linkplain MemoryBudget#newAccountAtDepth depth}. So waits cannot form a circle.
 */
public enum MemoryUse {
    /** Clients' requests, from their first byte to their response. */
    REQUESTS,

    /** Requests that are small and have arrived whole, such as acks. They never wait for an overdraft that an upload holds. */
    SMALL_REQUESTS,

    /** Records that a bridge has read from its source. */
    BRIDGES,

    /** Messages that were read from the disk or fetched from Kafka, and the caches that keep them. */
    READS {
        /** Hundreds of first reads could fill the budget, and leave no room to deliver what they have read. */
        @Override
        long toLeaveFree(long request, long heldByUse) {
            return request > SMALL_READ_BYTES ? heldByUse + request : request;
        }
    },

    /** What the broker remembers of each message that a client in another process has not settled. */
    LEASES,

    /** Messages that are prefetched, with a consumer in this JVM, or on their way to a client or a push endpoint. */
    DELIVERY,

    /** What open transactions hold back until their commits. */
    TRANSACTIONS,
    /** Messages that wait to be stored. */
    PUBLISHING;

    private static final long SMALL_READ_BYTES = 64 << 10;

    /** How much of the budget must stay free after a request for more than its account holds. */
    long toLeaveFree(long request, long heldByUse) {
        return request;
    }
}
