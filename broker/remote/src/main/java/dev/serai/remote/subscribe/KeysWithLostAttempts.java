package dev.serai.remote.subscribe;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * The ordering keys with messages that lost a delivery attempt on Google because an earlier message of the key was
 * nacked. That happens when only Google can move a dead letter, which it does only after nacks. While there is such a
 * key, streams take one message at a time, so that the next nack finds no later message outstanding.
 */
final class KeysWithLostAttempts {

    /** By then the key has gone to another process, or has been idle for so long that Google's count starts afresh. */
    private static final long MAX_IDLE_MILLIS = TimeUnit.MINUTES.toMillis(3);

    private static final class KeyState {
        final Set<LeasedMessage.Identity> messages = new HashSet<>();
        long lastSeen;
    }

    private final Map<String, KeyState> keys = new HashMap<>();

    boolean isEmpty() {
        return keys.isEmpty();
    }

    boolean contains(String orderingKey) {
        return keys.containsKey(orderingKey);
    }

    /** Notes that these messages of one ordering key were nacked, because the first of them failed. */
    void nacked(List<LeasedMessage> run, long now) {
        String orderingKey = run.get(0).orderingKey;
        if (run.size() > 1 || contains(orderingKey)) {
            KeyState state = keys.computeIfAbsent(orderingKey, unused -> new KeyState());
            state.messages.remove(run.get(0).identity);
            run.stream().skip(1).forEach(leased -> state.messages.add(leased.identity));
            state.lastSeen = now;
        }
    }

    void acked(LeasedMessage leased, long now) {
        KeyState state = keys.get(leased.orderingKey);
        if (state != null) {
            state.lastSeen = now;
            state.messages.remove(leased.identity);
            if (state.messages.isEmpty()) {
                keys.remove(leased.orderingKey);
            }
        }
    }

    void expire(long now) {
        keys.values().removeIf(state -> now - state.lastSeen >= MAX_IDLE_MILLIS);
    }
}
