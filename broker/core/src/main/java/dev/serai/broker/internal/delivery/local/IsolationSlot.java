package dev.serai.broker.internal.delivery.local;

import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Lets one crash suspect run at a time in a process, since a crash with two in flight would be blamed on both. For the
 * delivery thread.
 *
 * <p>The wait for the slot is bounded, because the suspect that has it may itself be waiting for the other one, as a route
 * does that polls a second subscription. Two that run together and crash both use an attempt. So the wait doubles with each
 * attempt, and a suspect that is merely slow soon gets to run alone.
 */
public final class IsolationSlot {

    private static final long FIRST_WAIT_MILLIS = 10_000;
    private static final int MAX_DOUBLINGS = 6;

    private final Map<LocalDelivery, Long> enteredAtMillis = new HashMap<>();
    private final Set<SubscriptionHost> waiting = new LinkedHashSet<>();

    /** From when on a suspect may enter. If that lies ahead, its subscription is dispatched whenever another one leaves. */
    long admissionMillis(Attempts suspect, SubscriptionHost subscription, long now) {
        if (enteredAtMillis.isEmpty()) {
            return now;
        }
        waiting.add(subscription);
        return Collections.max(enteredAtMillis.values())
                + (FIRST_WAIT_MILLIS << Math.min(suspect.failures(), MAX_DOUBLINGS));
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
