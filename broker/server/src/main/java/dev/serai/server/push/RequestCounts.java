package dev.serai.server.push;

import com.google.common.base.Ascii;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;

/** Counts how the requests of each push subscription have ended. Any thread may read it. */
final class RequestCounts {

    /** The names are those of Cloud Monitoring, where it has such a class. */
    enum ResponseClass {
        ACK,
        REMOTE_SERVER_4XX,
        REMOTE_SERVER_5XX,
        /** Any other status, such as a redirect. */
        OTHER_STATUS,
        /** It connected, and then the deadline passed or the connection broke. */
        NO_ANSWER,
        UNREACHABLE
    }

    private final Map<String, AtomicLongArray> bySubscription = new ConcurrentHashMap<>();

    /** Starts at zero, so that the first failure shows as an increase. */
    void begin(String subscription) {
        bySubscription.putIfAbsent(subscription, new AtomicLongArray(ResponseClass.values().length));
    }

    void forget(String subscription) {
        bySubscription.remove(subscription);
    }

    @SuppressWarnings("EnumOrdinal") // Only an index into an array.
    void count(String subscription, ResponseClass response) {
        AtomicLongArray counts = bySubscription.get(subscription);
        if (counts != null) {
            counts.incrementAndGet(response.ordinal());
        }
    }

    Map<String, Map<String, Long>> snapshot() {
        Map<String, Map<String, Long>> all = new HashMap<>();
        bySubscription.forEach((subscription, counts) -> {
            Map<String, Long> byClass = new HashMap<>();
            ResponseClass[] classes = ResponseClass.values();
            for (int index = 0; index < classes.length; index++) {
                byClass.put(Ascii.toLowerCase(classes[index].name()), counts.get(index));
            }
            all.put(subscription, byClass);
        });
        return all;
    }
}
