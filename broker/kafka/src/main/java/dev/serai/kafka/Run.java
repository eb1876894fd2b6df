package dev.serai.kafka;

import dev.serai.broker.delivery.Outcome;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The messages that a client in another process got behind a lease of their ordering key, which spares it a round trip
 * for each. One gets a lease of its own only when the one before it is acked; an ack or a nack for it waits until then.
 */
final class Run {

    /** A message of a run. */
    static final class Follower extends Loan {

        /** How the client has settled it. */
        @Nullable
        Outcome outcome;

        Follower(Partition partition, Ticket ticket, long deadline, long now) {
            super(partition, ticket, now);
            this.away = true;
            this.deadline = deadline;
        }

        void settle(Outcome how) {
            if (outcome == null) {
                outcome = how;
                leaveStream();
            }
        }
    }

    final long key;
    final Queue<Follower> followers = new ArrayDeque<>();

    Run(long key) {
        this.key = key;
    }

    Progress.StoredRun store(long leader, Moment at) {
        return new Progress.StoredRun(
                leader,
                key,
                followers.stream()
                        .map(each -> new Progress.Waiting(
                                each.ticket,
                                at.toWall(each.deadline),
                                each.outcome != null,
                                each.outcome != null && each.outcome.kind() == Outcome.Kind.NACK
                                        ? each.outcome.reason()
                                        : null))
                        .toList());
    }
}
