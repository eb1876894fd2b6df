package dev.serai.broker.internal.embedded.admin;

import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.status.Peek;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Peek} in steps, because each message of a sparse backlog can take a chunk of its own. */
public final class StepwisePeek implements StepwiseJob {

    private final LiveSubscription subscription;
    private final Peek page;
    private final ScheduledPeek scheduled;
    private @Nullable Iterator<PeekedMessage> unacked;

    public StepwisePeek(LiveSubscription subscription, int max) {
        this.subscription = subscription;
        page = new Peek(max);
        scheduled = new ScheduledPeek(subscription, page);
    }

    @Override
    public String heldSubscription() {
        return subscription.name();
    }

    @Override
    public boolean step(ReadQuota quota) {
        subscription.checkAttached();
        if (unacked == null) {
            unacked = Peek.unacked(new EmbeddedPartitionFacts(subscription));
        }
        while (page.addNext(unacked)) {
            if (quota.isUsedUp()) {
                return false;
            }
        }
        return page.isFull() || scheduled.step(quota);
    }

    public List<PeekedMessage> result() {
        return page.messages();
    }
}
