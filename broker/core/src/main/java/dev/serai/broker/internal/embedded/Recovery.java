package dev.serai.broker.internal.embedded;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;
import static java.util.Objects.requireNonNull;

import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.delivery.state.SubscriptionState;
import dev.serai.broker.internal.message.MessageIds;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Restores a loaded subscription's attempt counts, and deals with the leases that the store still shows. */
final class Recovery {

    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    private Recovery() {}

    /** With {@code newProcess}, what consumers in this JVM held was in flight at a crash. */
    static void run(LiveSubscription subscription, long now, boolean newProcess) {
        SubscriptionState state = subscription.state();
        PulledLeases pulled = subscription.pulled();
        OffsetSet leased = subscription.records().loadLeases();
        Map<Long, Long> pulledKeys = pulled.load();
        Map<Long, Attempts> histories =
                subscription.records().loadAttempts(state, offset -> leased.contains(offset) || pulled.holds(offset));

        for (long offset = leased.next(0); offset != NONE; offset = leased.next(offset + 1)) {
            // It ends at once, before any key has a line, so its message need not be read.
            Lease lease = state.restoreLease(offset, NO_KEY, histories.get(offset), now);
            if (!newProcess) {
                state.takeBack(lease);
            } else if (!lease.isolated() || !blame(subscription, lease)) {
                state.crash(lease, now);
            }
        }
        pulled.restore(offset ->
                state.restoreLease(offset, requireNonNull(pulledKeys.get(offset)), histories.get(offset), now));
    }

    /** The process died while this message ran alone. Tells whether that sent it to the dead-letter topic. */
    private static boolean blame(LiveSubscription subscription, Lease lease) {
        LOG.warn(
                "The process died during attempt {} at message {} of {}, which was running alone.{}",
                lease.attempt(),
                MessageIds.of(subscription.topic().log().id(), lease.offset()),
                subscription.settings().getName(),
                subscription.settings().hasDeadLetterPolicy()
                        ? ""
                        : " Only a dead-letter policy can take it out of the way.");
        return subscription.state().policy().isLastAttempt(lease.attempt())
                && subscription.moveToDeadLetters(lease, "The process died while handling this message.");
    }
}
