package dev.serai.routes.mqtt;

import com.google.common.cache.CacheBuilder;
import java.util.HashMap;
import java.util.Map;

/**
 * Recognises the copies that a broker sends of one message, one for each subscription that matches it. Of a run of equal
 * messages on a topic, as many were published as came through any one subscription, and the rest are copies. So a
 * message is kept whichever copy comes first, and also if only one comes.
 */
final class CopyDetector {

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
            .<String, Run>weigher((topic, run) -> topic.length() + ReceivedPublish.OVERHEAD_BYTES)
            .build()
            .asMap();

    /** Must be given every message of one connection, in order. */
    boolean isCopy(ReceivedPublish message) {
        // Subscriptions of different plans were not in force together, so their counts cannot be compared.
        int plan = message.subscriptions().stream()
                .mapToInt(SubscriptionPlan::planOf)
                .max()
                .orElse(0);
        if (plan == 0 || message.retained()) {
            runs.remove(message.topic());
            return false;
        }
        String sourceId = message.sourceId();
        Run run = runs.get(message.topic());
        if (run == null || run.plan != plan || !run.sourceId.equals(sourceId)) {
            run = new Run(sourceId, plan);
            runs.put(message.topic(), run);
        }
        long before = run.kept;
        for (int subscription : message.subscriptions()) {
            run.kept = Math.max(run.kept, run.countBySubscription.merge(subscription, 1L, Long::sum));
        }
        return run.kept == before;
    }
}
