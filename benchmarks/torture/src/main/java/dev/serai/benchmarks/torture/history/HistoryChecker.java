package dev.serai.benchmarks.torture.history;

import static com.google.common.base.Preconditions.checkArgument;

import dev.serai.benchmarks.torture.history.Violation.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Checks a history against the delivery guarantees. Its consumers must have gone on until the broker had nothing left
 * for them.
 */
public final class HistoryChecker {

    /** All that one subscription's consumers did. */
    private static final class SubscriptionHistory {
        final Event.Subscribed settings;
        final Set<String> acking = new HashSet<>();
        final Set<String> acked = new HashSet<>();
        final Map<String, Long> retryMillis = new HashMap<>();

        /** The id under which each message first came. */
        final Map<String, String> received = new HashMap<>();

        /** Deliveries and acks, if order is guaranteed. */
        final List<Event> orderedEvents = new ArrayList<>();

        boolean paused;

        SubscriptionHistory(Event.Subscribed settings) {
            this.settings = settings;
        }

        boolean gives(Guarantee guarantee) {
            return settings.guarantees().contains(guarantee);
        }
    }

    private final Map<String, SubscriptionHistory> subscriptions = new LinkedHashMap<>();
    private final Map<String, Event.Publishing> published = new LinkedHashMap<>();
    private final Set<String> confirmed = new HashSet<>();
    private final Set<String> refused = new HashSet<>();
    private final Set<Violation> violations = new LinkedHashSet<>();
    private final Map<String, Long> dueMillis = new HashMap<>();
    private long clockOffsetMillis;
    private long deliveries;
    private long duplicates;

    private HistoryChecker() {}

    /** Checks a {@link History}'s file. */
    public static CheckResult check(Path history) throws IOException {
        HistoryChecker checker = new HistoryChecker();
        History.read(history, checker::observe);
        return checker.conclude();
    }

    private void observe(Event event) {
        if (event instanceof Event.Subscribed settings) {
            subscriptions.putIfAbsent(settings.subscription(), new SubscriptionHistory(settings));
        } else if (event instanceof Event.Publishing publish) {
            checkArgument(published.put(publish.message(), publish) == null, "Published twice: %s", publish);
        } else if (event instanceof Event.Confirmed answer) {
            confirmed.add(answer.message());
        } else if (event instanceof Event.Refused answer) {
            refused.add(answer.message());
        } else if (event instanceof Event.Delivered delivery) {
            observeDelivery(delivery, subscription(delivery.subscription()));
        } else if (event instanceof Event.Acking ack) {
            SubscriptionHistory subscription = subscription(ack.subscription());
            subscription.acking.add(ack.message());
            keepForOrder(ack, subscription);
        } else if (event instanceof Event.Acked ack) {
            subscription(ack.subscription()).acked.add(ack.message());
        } else if (event instanceof Event.Scheduling delay) {
            dueMillis.put(delay.message(), delay.dueMillis());
        } else if (event instanceof Event.RetryDelayed delay) {
            subscription(delay.subscription()).retryMillis.put(delay.message(), delay.dueMillis());
        } else if (event instanceof Event.Paused pause) {
            subscription(pause.subscription()).paused = true;
        } else if (event instanceof Event.Resuming resume) {
            subscription(resume.subscription()).paused = false;
        } else if (event instanceof Event.MovingClock move) {
            clockOffsetMillis = move.offsetMillis();
        }
    }

    private void observeDelivery(Event.Delivered delivery, SubscriptionHistory subscription) {
        String message = delivery.message();
        deliveries++;
        duplicates += subscription.acking.contains(message) ? 1 : 0;
        String firstId = subscription.received.computeIfAbsent(message, first -> delivery.id());
        keepForOrder(delivery, subscription);
        Event.Publishing publish = published.get(message);
        if (publish == null) {
            report(Kind.NEVER_PUBLISHED, subscription, message);
            return;
        }
        if (!isFor(subscription, publish)) {
            report(Kind.MISROUTED, subscription, message);
        }
        if (!publish.digest().equals(delivery.digest())) {
            report(Kind.ALTERED, subscription, message);
        }
        if (subscription.gives(Guarantee.EXACTLY_ONCE) && subscription.acked.contains(message)) {
            report(Kind.REDELIVERED_AFTER_ACK, subscription, message);
        }
        if (subscription.gives(Guarantee.STORED_ONCE) && !firstId.equals(delivery.id())) {
            report(Kind.STORED_TWICE, subscription, message);
        }
        checkTime(delivery, subscription);
    }

    private void checkTime(Event.Delivered delivery, SubscriptionHistory subscription) {
        String message = delivery.message();
        long now = delivery.atMillis() + clockOffsetMillis;
        if (now < dueMillis.getOrDefault(message, now)) {
            report(Kind.EARLY, subscription, message);
        }
        if (now < subscription.retryMillis.getOrDefault(message, now)) {
            report(Kind.RETRIED_EARLY, subscription, message);
        }
        if (subscription.paused) {
            report(Kind.DELIVERED_WHILE_PAUSED, subscription, message);
        }
    }

    private static void keepForOrder(Event event, SubscriptionHistory subscription) {
        if (subscription.gives(Guarantee.ORDER)) {
            subscription.orderedEvents.add(event);
        }
    }

    private boolean isFor(SubscriptionHistory subscription, Event.Publishing publish) {
        String name = subscription.settings.subscription();
        return publish.subscriptions().contains(name)
                || publish.subscriptions().stream()
                        .anyMatch(source ->
                                subscription(source).settings.deadLetters().equals(name));
    }

    private CheckResult conclude() {
        // A publish whose answer never came was stored if anyone received it, and then all must receive it.
        Set<String> stored = new HashSet<>(confirmed);
        subscriptions.values().forEach(subscription -> stored.addAll(subscription.received.keySet()));
        stored.removeAll(refused);
        subscriptions.values().forEach(subscription -> conclude(subscription, stored));
        return new CheckResult(
                confirmed.size(),
                refused.size(),
                deliveries,
                duplicates,
                subscriptions.values().stream()
                        .mapToLong(subscription -> subscription.acked.size())
                        .sum(),
                subscriptions.values().stream()
                        .mapToLong(subscription -> deadLettersOf(subscription).size())
                        .sum(),
                List.copyOf(violations));
    }

    private void conclude(SubscriptionHistory subscription, Set<String> stored) {
        refused.stream()
                .filter(subscription.received::containsKey)
                .forEach(message -> report(Kind.NEVER_PUBLISHED, subscription, message));
        Set<String> deadLetters = deadLettersOf(subscription);
        List<Event.Publishing> expected = published.values().stream()
                .filter(publish -> stored.contains(publish.message()))
                .filter(publish -> publish.subscriptions().contains(subscription.settings.subscription()))
                .toList();
        for (Event.Publishing publish : expected) {
            if (!subscription.acking.contains(publish.message()) && !deadLetters.contains(publish.message())) {
                report(Kind.LOST, subscription, publish.message());
            }
        }
        checkOrder(subscription, expected, deadLetters);
    }

    /** No client sees when a message is dead-lettered, so later messages need not wait for a dead letter. */
    private void checkOrder(
            SubscriptionHistory subscription, List<Event.Publishing> expected, Set<String> deadLetters) {
        Map<String, KeyOrder> byKey = new HashMap<>();
        Map<String, KeyOrder> byMessage = new HashMap<>();
        for (Event.Publishing publish : expected) {
            if (subscription.gives(Guarantee.ORDER) && !publish.key().isEmpty()) {
                KeyOrder order = byKey.computeIfAbsent(publish.key(), key -> new KeyOrder());
                order.append(publish.message(), !deadLetters.contains(publish.message()));
                byMessage.put(publish.message(), order);
            }
        }
        for (Event event : subscription.orderedEvents) {
            if (event instanceof Event.Acking ack) {
                KeyOrder order = byMessage.get(ack.message());
                if (order != null) {
                    order.ack(ack.message());
                }
            } else if (event instanceof Event.Delivered delivery) {
                KeyOrder order = byMessage.get(delivery.message());
                if (order != null && !order.deliver(delivery.message(), subscription.gives(Guarantee.ORDERED_REPLAY))) {
                    report(Kind.OUT_OF_ORDER, subscription, delivery.message());
                }
            }
        }
    }

    private Set<String> deadLettersOf(SubscriptionHistory subscription) {
        String name = subscription.settings.deadLetters();
        return name.isEmpty() ? Set.of() : subscription(name).acking;
    }

    private SubscriptionHistory subscription(String name) {
        SubscriptionHistory subscription = subscriptions.get(name);
        if (subscription == null) {
            throw new IllegalArgumentException("The history uses " + name + " before it is subscribed.");
        }
        return subscription;
    }

    private void report(Kind kind, SubscriptionHistory subscription, String message) {
        violations.add(new Violation(kind, subscription.settings.subscription(), message));
    }
}
