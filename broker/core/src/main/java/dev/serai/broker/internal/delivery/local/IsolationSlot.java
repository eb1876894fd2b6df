package dev.serai.broker.internal.delivery.local;

import com.google.common.math.IntMath;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Lets one crash suspect run at a time in a process, since a crash with two in flight is blamed on both. For the delivery thread.
 *
 * <p>The wait for the slot is bounded, because the suspect that has it may itself be waiting for the other one, as a route
 * does that polls a second subscription. The wait grows with the attempts that either has used, so two that are merely slow are
 * soon kept apart. A last attempt never shares the slot, so no message is dead-lettered for another one's crash.
 */
public final class IsolationSlot {

    private static final long FIRST_WAIT_MILLIS = 10_000;

    /** The wait grows fourfold with each failed attempt, up to this many times. */
    private static final int MAX_GROWTH_STEPS = 3;

    private final Map<LocalDelivery, Long> enteredAtMillis = new HashMap<>();
    private final Set<SubscriptionHost> waiting = new LinkedHashSet<>();

    /**
     * From when on a partition's suspect may begin this attempt; {@link Long#MAX_VALUE} if not before another one leaves. Its
     * subscription is dispatched whenever one does.
     */
    long admissionMillis(SubscriptionPartition partition, int attempt, SubscriptionHost subscription, long now) {
        long admission = now;
        for (Map.Entry<LocalDelivery, Long> entry : enteredAtMillis.entrySet()) {
            LocalDelivery occupant = entry.getKey();
            waiting.add(subscription);
            if (partition.isLastAttempt(attempt) || occupant.partition().isLastAttempt(occupant.attempt())) {
                return Long.MAX_VALUE;
            }
            int steps = Math.min(Math.max(attempt, occupant.attempt()) - 1, MAX_GROWTH_STEPS);
            admission = Math.max(admission, entry.getValue() + FIRST_WAIT_MILLIS * IntMath.pow(4, steps));
        }
        return admission;
    }

    void enter(LocalDelivery suspect, long now) {
        enteredAtMillis.put(suspect, now);
    }

    void leave(Predicate<LocalDelivery> which) {
        if (enteredAtMillis.keySet().removeIf(which)) {
            waiting.forEach(SubscriptionHost::requestDispatch);
            waiting.clear();
        }
    }
}
