package dev.serai.camel.consumer;

import dev.serai.broker.Delivery;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * How many deliveries share an exchange.
 *
 * @param size the most deliveries in one batch
 * @param timeout how long to wait for more after the first
 */
public record BatchPolicy(int size, Duration timeout) {

    /** Each delivery has an exchange of its own. */
    public static final BatchPolicy NONE = new BatchPolicy(1, Duration.ZERO);

    /**
     * A batch fails as a whole. One retry in a batch is enough for a short outage. After that each message is retried
     * alone, so that only the one that causes the failure uses up its attempts.
     */
    private static final int ATTEMPTS_TOGETHER = 2;

    /** Whether to wait for more deliveries before these are routed. */
    boolean wantsMore(List<Delivery> gathered) {
        return gathered.size() < size && gathered.stream().noneMatch(BatchPolicy::needsOwnBatch);
    }

    /** Divides deliveries into batches, keeping their order. */
    List<List<Delivery>> divide(List<Delivery> deliveries) {
        if (deliveries.size() == 1) {
            return List.of(deliveries);
        }
        List<List<Delivery>> batches = new ArrayList<>();
        int start = 0;
        for (int end = 1; end <= deliveries.size(); end++) {
            if (end == deliveries.size()
                    || needsOwnBatch(deliveries.get(end))
                    || needsOwnBatch(deliveries.get(start))) {
                batches.add(deliveries.subList(start, end));
                start = end;
            }
        }
        return batches;
    }

    private static boolean needsOwnBatch(Delivery delivery) {
        return delivery.isolated() || delivery.attempt() > ATTEMPTS_TOGETHER;
    }
}
