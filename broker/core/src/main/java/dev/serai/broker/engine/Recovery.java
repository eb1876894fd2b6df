package dev.serai.broker.engine;

import static dev.serai.broker.subscription.OffsetSet.NONE;

import dev.serai.broker.log.Chunk;
import dev.serai.broker.log.TopicLog;
import dev.serai.broker.subscription.Attempts;
import dev.serai.broker.subscription.Lease;
import dev.serai.broker.subscription.OffsetSet;
import dev.serai.broker.subscription.SubscriptionState;
import java.util.Map;
import java.util.function.LongFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Restores a loaded subscription's attempt counts, and deals with the leases that the store still shows. */
final class Recovery {

    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    private Recovery() {}

    /** With {@code newProcess}, what consumers in this JVM held was in flight at a crash. */
    static void run(LiveSubscription subscription, long now, boolean newProcess) {
        SubscriptionState state = subscription.state();
        TopicLog log = subscription.topic().log();
        PulledLeases pulled = subscription.pulled();
        OffsetSet leased = subscription.records().loadLeases();
        pulled.load(log);
        Map<Long, Attempts> histories =
                subscription.records().loadAttempts(state, offset -> leased.contains(offset) || pulled.holds(offset));
        LongFunction<Lease> restored = offset -> state.restoreLease(
                offset, subscription.orderingKey(log.chunkAt(offset), offset), histories.get(offset), now);

        for (long offset = leased.next(0); offset != NONE; offset = leased.next(offset + 1)) {
            Lease lease = restored.apply(offset);
            if (!newProcess) {
                state.takeBack(lease);
            } else if (!lease.isolated() || !blame(subscription, lease, log.chunkAt(offset))) {
                state.crash(lease, now);
            }
        }
        pulled.restore(restored);
    }

    /** The process died while this message ran alone. Tells whether that sent it to the dead-letter topic. */
    private static boolean blame(LiveSubscription subscription, Lease lease, Chunk chunk) {
        LOG.warn(
                "The process died during attempt {} at message {} of {}, which was running alone.{}",
                lease.attempt(),
                chunk.copyOf(lease.offset()).id(),
                subscription.settings().getName(),
                subscription.settings().hasDeadLetterPolicy()
                        ? ""
                        : " Only a dead-letter policy can take it out of the way.");
        return subscription.state().policy().isLastAttempt(lease)
                && subscription.moveToDeadLetters(lease, "The process died while handling this message.");
    }
}
