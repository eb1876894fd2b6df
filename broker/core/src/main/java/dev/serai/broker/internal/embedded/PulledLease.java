package dev.serai.broker.internal.embedded;

import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.delivery.state.Lease;
import org.jspecify.annotations.Nullable;

/**
 * A message that a client in another process holds. Its bytes are not kept.
 *
 * <p>To spare a round trip for each message of an ordering key, a client also gets those that wait behind the one whose
 * turn it is. Such a follower has no {@link Lease} until its turn comes; an ack or nack for it waits until then.
 */
final class PulledLease {

    final AckId id;
    final int size;
    final long startedAtMillis;
    long deadlineMillis;

    /** Null while it is a follower. */
    @Nullable
    Lease lease;

    /** The stream whose flow control it counts against, until the client settles it. */
    @Nullable
    PullStream stream;

    /** The next message of its key that the client has. */
    @Nullable
    PulledLease follower;

    /** How it was settled, which takes effect once it has a lease. */
    @Nullable
    Outcome outcome;

    PulledLease(AckId id, int size, long startedAtMillis, long deadlineMillis) {
        this.startedAtMillis = startedAtMillis;
        this.id = id;
        this.size = size;
        this.deadlineMillis = deadlineMillis;
    }

    void leaveStream() {
        if (stream != null) {
            stream.settled(size);
            stream = null;
        }
    }
}
