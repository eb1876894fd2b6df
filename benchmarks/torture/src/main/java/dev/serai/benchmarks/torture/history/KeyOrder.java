package dev.serai.benchmarks.torture.history;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** Checks the order of the messages of one ordering key on one subscription. */
final class KeyOrder {

    private final Map<String, Integer> places = new HashMap<>();
    private final BitSet awaited = new BitSet();
    private final BitSet acked = new BitSet();

    /** Every awaited message before this place has been acked. */
    private int floor;

    private int lastDelivered = -1;

    /** Adds the key's next message, and says whether later ones must wait for its ack. */
    void append(String message, boolean isAwaited) {
        awaited.set(places.size(), isAwaited);
        places.put(message, places.size());
    }

    void ack(String message) {
        acked.set(requireNonNull(places.get(message)));
    }

    /** Records a delivery, and returns whether it was in order. */
    boolean deliver(String message, boolean orderedReplay) {
        int place = requireNonNull(places.get(message));
        while (floor < place && (acked.get(floor) || !awaited.get(floor))) {
            floor++;
        }
        boolean skips = awaited.previousSetBit(place - 1) > lastDelivered;
        lastDelivered = place;
        return floor >= place && !(orderedReplay && skips);
    }
}
