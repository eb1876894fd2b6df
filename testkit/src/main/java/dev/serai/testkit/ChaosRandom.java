package dev.serai.testkit;

import dev.serai.broker.Delivery;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/** Makes the random choices of {@link Chaos}, from one seed. The monitor of {@link DeliveryScheduler} guards it. */
final class ChaosRandom {

    private static final int ONE_ACK_LOST_IN = 3;

    private final Random random;
    private final Map<String, Set<String>> repeatedBySubscription = new HashMap<>();

    ChaosRandom(long seed) {
        random = new Random(seed);
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    void shuffle(List<Delivery> deliveries) {
        // The order in which the broker's thread leased them must not count.
        deliveries.sort(Comparator.comparing(delivery -> delivery.message().getMessageId()));
        Collections.shuffle(deliveries, random);
    }

    /** A subscription always loses its first ack, so that even a test of one message meets a duplicate. */
    boolean losesAck(String subscription, String messageId) {
        Set<String> repeated = repeatedBySubscription.computeIfAbsent(subscription, unused -> new HashSet<>());
        return (repeated.isEmpty() || random.nextInt(ONE_ACK_LOST_IN) == 0) && repeated.add(messageId);
    }
}
