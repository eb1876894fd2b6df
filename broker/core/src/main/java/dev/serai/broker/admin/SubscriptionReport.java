package dev.serai.broker.admin;

import com.google.pubsub.v1.Subscription;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A subscription at one moment.
 *
 * @param settings with only the origin of a push endpoint, and no token audience, since those may hold secrets
 * @param activity that of the process which was asked, so that the metrics of a cluster's nodes add up
 * @param untilExpiry how long its oldest unacked message has left; null if there is none, or it never expires
 * @param findings never empty; the first is the verdict
 */
public record SubscriptionReport(
        Subscription settings,
        SubscriptionStatus status,
        Activity activity,
        OtherNodes otherNodes,
        @Nullable Duration untilExpiry,
        List<Finding> findings) {

    /**
     * What the other live nodes of a cluster have counted, as last heard. It falls when one of them leaves.
     *
     * @param failed attempts that were nacked, or whose lease ran out
     */
    public record OtherNodes(long acked, long failed) {}

    /** The finding that matters most. */
    public Finding verdict() {
        return findings.get(0);
    }
}
