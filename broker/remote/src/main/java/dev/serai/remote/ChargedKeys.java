package dev.serai.remote;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * The ordering keys with messages that Google has charged an attempt for another's failure. That is the price of
 * leaving a dead letter to Google, which moves it only after nacks. While there is such a key, streams take one message
 * at a time, so that the next nack finds nothing outstanding behind it.
 */
final class ChargedKeys {

    /** By then the key has gone to another process, or has been idle for so long that Google's count starts afresh. */
    private static final long KEPT_MILLIS = TimeUnit.MINUTES.toMillis(3);

    private static final class Charged {
        final Set<Lease.Identity> messages = new HashSet<>();
        long lastSeen;
    }

    private final Map<String, Charged> keys = new HashMap<>();

    boolean isEmpty() {
        return keys.isEmpty();
    }

    boolean contains(String key) {
        return keys.containsKey(key);
    }

    /** The first of a run has failed, and all of it is nacked. */
    void nacked(List<Lease> run, long now) {
        String key = run.get(0).key;
        if (run.size() > 1 || contains(key)) {
            Charged charged = keys.computeIfAbsent(key, unused -> new Charged());
            charged.messages.remove(run.get(0).identity);
            run.stream().skip(1).forEach(lease -> charged.messages.add(lease.identity));
            charged.lastSeen = now;
        }
    }

    void acked(Lease lease, long now) {
        Charged charged = keys.get(lease.key);
        if (charged != null) {
            charged.lastSeen = now;
            charged.messages.remove(lease.identity);
            if (charged.messages.isEmpty()) {
                keys.remove(lease.key);
            }
        }
    }

    void forgetIdle(long now) {
        keys.values().removeIf(charged -> now - charged.lastSeen >= KEPT_MILLIS);
    }
}
