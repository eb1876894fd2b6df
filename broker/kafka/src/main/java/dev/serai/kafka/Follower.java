package dev.serai.kafka;

import dev.serai.broker.internal.delivery.prefetch.Outcome;
import org.jspecify.annotations.Nullable;

/** A message that a client has, but whose turn has not come. See {@link Runs}. */
final class Follower extends Loan {

    /** How the client has settled it. */
    @Nullable
    Outcome outcome;

    Follower(Partition partition, Ticket ticket, long deadline, long now) {
        super(partition, ticket, now);
        this.away = true;
        this.deadline = deadline;
    }

    static Follower restore(Partition partition, Progress.Waiting stored, Moment at) {
        Follower follower = new Follower(partition, stored.ticket(), at.toDeadline(stored.deadline()), at.now());
        if (stored.outcome() != null) {
            follower.settle(new Outcome(Outcome.Kind.valueOf(stored.outcome()), stored.reason(), at.now()));
        }
        return follower;
    }

    Progress.Waiting store(Moment at) {
        return new Progress.Waiting(
                ticket,
                at.toWall(deadline),
                outcome == null ? null : outcome.kind().name(),
                outcome == null ? "" : outcome.reason());
    }

    void settle(Outcome how) {
        if (outcome == null) {
            outcome = how;
            leaveStream();
        }
    }
}
