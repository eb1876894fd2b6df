package dev.serai.routes.mqtt;

import com.google.common.cache.CacheBuilder;
import java.util.HashMap;
import java.util.Map;

/**
 * Recognises the copies that a broker sends of one message, one for each subscription that matches it. Of a run of equal
 * messages on a topic, as many were published as came through any one subscription, and the rest are copies. So a
 * message is kept whichever copy comes first, and also if only one comes.
 */
final class Copies {

    private static final long MAX_REMEMBERED_CHARS = 4_000_000;

    private static final class Run {
        final String sourceId;
        final int plan;
        final Map<Integer, Long> countBySubscription = new HashMap<>();
        long kept;

        Run(String sourceId, int plan) {
            this.sourceId = sourceId;
            this.plan = plan;
        }
    }

    /** The latest run of each topic. One that is forgotten costs a duplicate. */
    private final Map<String, Run> runs = CacheBuilder.newBuilder()
            .maximumWeight(MAX_REMEMBERED_CHARS)
            .<String, Run>weigher((topic, run) -> topic.length() + Arrival.OVERHEAD_BYTES)
            .build()
            .asMap();

    /** Takes every arrival of one connection, in order. */
    boolean isCopy(Arrival arrival) {
        // Subscriptions of different plans were not in force together, so their counts cannot be compared.
        int plan = arrival.subscriptions().stream()
                .mapToInt(SubscriptionPlan::planOf)
                .max()
                .orElse(0);
        if (plan == 0 || arrival.replay()) {
            runs.remove(arrival.topic());
            return false;
        }
        String sourceId = arrival.sourceId();
        Run run = runs.get(arrival.topic());
        if (run == null || run.plan != plan || !run.sourceId.equals(sourceId)) {
            run = new Run(sourceId, plan);
            runs.put(arrival.topic(), run);
        }
        long before = run.kept;
        for (int subscription : arrival.subscriptions()) {
            run.kept = Math.max(run.kept, run.countBySubscription.merge(subscription, 1L, Long::sum));
        }
        return run.kept == before;
    }
}
