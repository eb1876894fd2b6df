package dev.serai.broker.internal.embedded.loop;

import dev.serai.broker.internal.embedded.admin.StepwiseJob;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Decides which {@link StepwiseJob} takes a step in a round, and which commands wait for a job. Each round asks about
 * every unfinished command, in the order of the calls.
 */
final class JobScheduler {

    private final ReadQuota quota;

    /** The jobs that wait for the quota, in the order of their next turns. */
    private final Set<StepwiseJob> turns = new LinkedHashSet<>();

    private final Set<String> heldSubscriptions = new HashSet<>();

    JobScheduler(ReadQuota quota) {
        this.quota = quota;
    }

    /** Whether a command for this subscription has to wait for a job that was called before it. */
    boolean holds(String subscription) {
        return heldSubscriptions.contains(subscription);
    }

    /** Runs a job's next step if it may, and returns whether the job is done. */
    boolean advance(StepwiseJob job) {
        String subscription = job.heldSubscription();
        boolean done = (subscription == null || !holds(subscription)) && stepInTurn(job);
        if (!done && subscription != null) {
            heldSubscriptions.add(subscription);
        }
        return done;
    }

    void endRound() {
        heldSubscriptions.clear();
    }

    private boolean stepInTurn(StepwiseJob job) {
        // A new job waits for one round, so that the store has all that came before it.
        if (turns.add(job) || quota.isUsedUp() || !turns.iterator().next().equals(job)) {
            return false;
        }
        turns.remove(job);
        boolean done = job.step(quota);
        if (!done) {
            turns.add(job);
        }
        return done;
    }
}
