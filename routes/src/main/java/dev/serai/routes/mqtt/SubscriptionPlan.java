package dev.serai.routes.mqtt;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The subscriptions to make for a list of MQTT filters, so that a message that matches several is stored once. A broker
 * may send a copy for each subscription, and without subscription identifiers a copy looks just like an equal message.
 * One wider filter would avoid such copies, but the other topics that it matches could fill the broker's queue.
 *
 * @param identified whether the broker gives identifiers, by which {@link CopyDetector} knows a copy
 */
record SubscriptionPlan(List<TopicFilter> filters, boolean identified) {

    /** An identifier has 28 bits. This many number the filter, and the others are the same throughout one plan. */
    private static final int FILTER_BITS = 12;

    private static final int PLANS = 0xFFFF;

    /** The listed filters, less those that another covers. */
    static SubscriptionPlan of(List<TopicFilter> listed, boolean identified) {
        List<TopicFilter> needed = new ArrayList<>();
        for (TopicFilter filter : listed) {
            if (needed.stream().noneMatch(other -> makesNeedless(other, filter))) {
                needed.removeIf(other -> makesNeedless(filter, other));
                needed.add(filter);
            }
        }
        return new SubscriptionPlan(needed, identified);
    }

    /** Tells the identifiers of one plan from another's. It is 0 for those that the client numbered by itself. */
    static int planOf(int identifier) {
        return identifier >> FILTER_BITS;
    }

    /** The identifier of each filter that needs one. */
    Map<String, Integer> identifiers() {
        int plan = 1 + Math.floorMod(texts().hashCode(), PLANS);
        Map<String, Integer> identifiers = new LinkedHashMap<>();
        for (TopicFilter filter : filters) {
            if (!filter.overlapping(filters).isEmpty() && ambiguousWith(filter).isEmpty()) {
                identifiers.put(filter.text(), (plan << FILTER_BITS) | (identifiers.size() % (1 << FILTER_BITS)));
            }
        }
        return identifiers;
    }

    /** Names two filters whose copies cannot be told from equal messages, if there are any. */
    Optional<String> ambiguity() {
        return filters.stream()
                .flatMap(filter ->
                        ambiguousWith(filter)
                                .map(other -> "'" + filter.text() + "' and '" + other.text() + "'")
                                .stream())
                .findFirst();
    }

    List<String> texts() {
        return filters.stream().map(TopicFilter::text).toList();
    }

    /** Two shared subscriptions may each bring one of two equal messages, and give the rest to other clients. */
    private Optional<TopicFilter> ambiguousWith(TopicFilter filter) {
        return filter.overlapping(filters).stream()
                .filter(other -> !identified || (filter.shared() && other.shared()))
                .findFirst();
    }

    /** A shared subscription receives only some of the messages that it matches, so it cannot replace another. */
    private static boolean makesNeedless(TopicFilter wider, TopicFilter other) {
        return !wider.shared() && wider.covers(other);
    }
}
