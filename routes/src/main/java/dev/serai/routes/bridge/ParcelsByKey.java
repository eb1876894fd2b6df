package dev.serai.routes.bridge;

import com.google.pubsub.v1.PubsubMessage;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The messages that a bridge out is sending, in one queue for each key. It is for a target that keeps no order between
 * the requests that are in flight.
 */
public final class ParcelsByKey {

    private final Map<String, Deque<Parcel>> queues = new LinkedHashMap<>();

    /** Puts each parcel in the queue of its key, keeping their order. */
    public ParcelsByKey(List<Parcel> parcels, Function<PubsubMessage, String> keyOf) {
        for (Parcel parcel : parcels) {
            queues.computeIfAbsent(keyOf.apply(parcel.message()), key -> new ArrayDeque<>())
                    .add(parcel);
        }
    }

    /** The queues that still have unsettled parcels, each from its first unsettled parcel on. */
    public Collection<Deque<Parcel>> remaining() {
        for (Deque<Parcel> queue : queues.values()) {
            while (!queue.isEmpty() && queue.getFirst().isSettled()) {
                queue.removeFirst();
            }
        }
        queues.values().removeIf(Deque::isEmpty);
        return queues.values();
    }
}
