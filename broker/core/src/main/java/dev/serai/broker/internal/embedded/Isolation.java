package dev.serai.broker.internal.embedded;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The broker's one place for a message suspected of killing the process. With two in it, a crash would blame both. */
final class Isolation {

    private final Round round;
    private final Set<LiveSubscription> waiting = new LinkedHashSet<>();
    private @Nullable LiveSubscription occupant;

    Isolation(Round round) {
        this.round = round;
    }

    /** Takes the place, or arranges for the subscription to be dispatched again once it is free. */
    boolean enter(LiveSubscription subscription) {
        if (occupant != null) {
            waiting.add(subscription);
            return false;
        }
        occupant = subscription;
        return true;
    }

    void leave(LiveSubscription subscription) {
        waiting.remove(subscription);
        if (subscription.equals(occupant)) {
            occupant = null;
            round.subscriptions.addAll(waiting);
            waiting.clear();
        }
    }
}
