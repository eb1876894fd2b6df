package dev.serai.routes.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/**
 * How many of some records, numbered from 0, were lost, duplicated and reordered.
 *
 * @param duplicated arrivals after a number's first
 * @param reordered first arrivals that came after a higher number with the same ordering key
 */
public record DeliveryCounts(int lost, int duplicated, int reordered) {

    /** Each arrived once, in order. */
    public static final DeliveryCounts EXACT = new DeliveryCounts(0, 0, 0);

    /** Counts the messages that should hold the numbers below {@code total}. */
    public static DeliveryCounts of(List<PubsubMessage> messages, int total, ToIntFunction<PubsubMessage> numberOf) {
        BitSet seen = new BitSet();
        Map<String, Integer> highest = new HashMap<>();
        int duplicated = 0;
        int reordered = 0;
        for (PubsubMessage message : messages) {
            int number = numberOf.applyAsInt(message);
            assertThat(number).isBetween(0, total - 1);
            if (seen.get(number)) {
                duplicated++;
            } else if (highest.merge(message.getOrderingKey(), number, Math::max) > number
                    && !message.getOrderingKey().isEmpty()) {
                reordered++;
            }
            seen.set(number);
        }
        return new DeliveryCounts(total - seen.cardinality(), duplicated, reordered);
    }
}
