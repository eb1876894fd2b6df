package dev.serai.kafka;

import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.delivery.state.SubscriptionState;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The messages of a {@link Partition} that clients in other processes got behind a lease of the same ordering key, which
 * spares them a round trip for each. Such a {@link Follower} gets a lease only when the one before it is acked; an ack or
 * a nack for it waits until then.
 */
final class Runs {

    private record Run(long key, Queue<Follower> followers) {}

    private final Partition partition;
    private final SubscriptionState state;

    /** By the offset of the lease that leads each. */
    private final Map<Long, Run> runs = new HashMap<>();

    private final Map<Long, Follower> followers = new HashMap<>();

    Runs(Partition partition, SubscriptionState state) {
        this.partition = partition;
        this.state = state;
    }

    Collection<Follower> followers() {
        return followers.values();
    }

    @Nullable
    Follower follower(long offset) {
        return followers.get(offset);
    }

    /** See {@link SubscriptionState#waitingBehind}. */
    long[] waitingBehind(Held leader, int max) {
        return state.waitingBehind(leader.lease, max);
    }

    /** Adds the next of the messages that wait behind a lease to its run. */
    Follower follow(Held leader, LogRecord record, long now) {
        Follower follower =
                new Follower(partition, partition.issue(record.offset(), leader.ticket.epoch()), leader.deadline, now);
        follower.size = record.message().size();
        add(leader.ticket.offset(), record.key(), follower);
        return follower;
    }

    /**
     * A lease has just ended. After an ack its follower gets a lease, which is finished at once if the client has
     * settled it, and so on. After anything else, or a follower that is gone, the rest will be delivered again.
     */
    void moveOn(Held ended, Outcome outcome, BiConsumer<Held, Outcome> finish) {
        Run run = runs.isEmpty() ? null : runs.remove(ended.ticket.offset());
        if (run == null) {
            return;
        }
        Held turn = ended;
        for (Outcome last = outcome; !run.followers().isEmpty(); ) {
            Follower next = run.followers().remove();
            followers.remove(next.ticket.offset());
            if (last.kind() != Outcome.Kind.ACK || !partition.owes(next.ticket.offset())) {
                last = Outcome.TAKEN_BACK;
                next.leaveStream();
                continue;
            }
            turn = promote(next, turn, run.key());
            if (next.outcome == null) {
                runs.put(turn.ticket.offset(), run);
                return;
            }
            last = next.outcome;
            finish.accept(turn, last);
        }
    }

    List<Progress.StoredRun> store(Moment at) {
        return runs.entrySet().stream()
                .map(run -> new Progress.StoredRun(
                        run.getKey(),
                        run.getValue().key(),
                        run.getValue().followers().stream()
                                .map(each -> each.store(at))
                                .toList()))
                .toList();
    }

    void restore(Progress.StoredRun run, Moment at) {
        run.followers().forEach(each -> add(run.leader(), run.key(), Follower.restore(partition, each, at)));
    }

    private void add(long leader, long key, Follower follower) {
        runs.computeIfAbsent(leader, unused -> new Run(key, new ArrayDeque<>()))
                .followers()
                .add(follower);
        followers.put(follower.ticket.offset(), follower);
    }

    private Held promote(Follower follower, Held acked, long key) {
        long offset = follower.ticket.offset();
        long start = follower.deadline - partition.ackDeadlineMillis();
        Lease lease = state.takeSuccessor(acked.lease, offset, start);
        if (lease == null) {
            // A new owner has not read so far.
            lease = state.restoreLease(offset, key, null, start);
        }
        Held promoted = partition.hold(follower.ticket, lease, follower.startedAt);
        promoted.size = follower.size;
        partition.sendAway(promoted, follower.deadline);
        PullStream stream = follower.stream;
        if (stream != null) {
            stream.forget(follower);
            stream.count(promoted);
        }
        return promoted;
    }
}
