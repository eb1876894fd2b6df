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

/** Judges a history whose consumers went on until the broker had nothing left for them. */
public final class Checker {

    /** All that one subscription's consumers did. */
    private static final class Ledger {
        final Event.Subscribed terms;
        final Set<String> acking = new HashSet<>();
        final Set<String> acked = new HashSet<>();
        final Set<String> received = new HashSet<>();

        /** Deliveries and acks, if order is promised. */
        final List<Event> steps = new ArrayList<>();

        Ledger(Event.Subscribed terms) {
            this.terms = terms;
        }

        boolean promises(Promise promise) {
            return terms.promises().contains(promise);
        }
    }

    private final Map<String, Ledger> ledgers = new LinkedHashMap<>();
    private final Map<String, Event.Publishing> published = new LinkedHashMap<>();
    private final Set<String> confirmed = new HashSet<>();
    private final Set<String> refused = new HashSet<>();
    private final Set<Violation> violations = new LinkedHashSet<>();
    private long deliveries;
    private long duplicates;

    private Checker() {}

    /** Judges a {@link History}'s file. */
    public static Verdict check(Path history) throws IOException {
        Checker checker = new Checker();
        History.read(history, checker::observe);
        return checker.conclude();
    }

    private void observe(Event event) {
        if (event instanceof Event.Subscribed terms) {
            ledgers.putIfAbsent(terms.subscription(), new Ledger(terms));
        } else if (event instanceof Event.Publishing publish) {
            checkArgument(published.put(publish.message(), publish) == null, "Published twice: %s", publish);
        } else if (event instanceof Event.Confirmed answer) {
            confirmed.add(answer.message());
        } else if (event instanceof Event.Refused answer) {
            refused.add(answer.message());
        } else if (event instanceof Event.Delivered delivery) {
            observeDelivery(delivery, ledger(delivery.subscription()));
        } else if (event instanceof Event.Acking ack) {
            Ledger ledger = ledger(ack.subscription());
            ledger.acking.add(ack.message());
            keepForOrder(ack, ledger);
        } else if (event instanceof Event.Acked ack) {
            ledger(ack.subscription()).acked.add(ack.message());
        }
    }

    private void observeDelivery(Event.Delivered delivery, Ledger ledger) {
        String message = delivery.message();
        deliveries++;
        duplicates += ledger.acking.contains(message) ? 1 : 0;
        ledger.received.add(message);
        keepForOrder(delivery, ledger);
        Event.Publishing publish = published.get(message);
        if (publish == null) {
            report(Kind.NEVER_PUBLISHED, ledger, message);
            return;
        }
        if (!isFor(ledger, publish)) {
            report(Kind.MISROUTED, ledger, message);
        }
        if (!publish.digest().equals(delivery.digest())) {
            report(Kind.ALTERED, ledger, message);
        }
        if (ledger.promises(Promise.EXACTLY_ONCE) && ledger.acked.contains(message)) {
            report(Kind.REDELIVERED_AFTER_ACK, ledger, message);
        }
    }

    private static void keepForOrder(Event step, Ledger ledger) {
        if (ledger.promises(Promise.ORDER)) {
            ledger.steps.add(step);
        }
    }

    private boolean isFor(Ledger ledger, Event.Publishing publish) {
        String name = ledger.terms.subscription();
        return publish.audience().contains(name)
                || publish.audience().stream()
                        .anyMatch(source -> ledger(source).terms.deadLetters().equals(name));
    }

    private Verdict conclude() {
        // A publish whose answer never came was stored if anyone received it, and is then owed to all.
        Set<String> stored = new HashSet<>(confirmed);
        ledgers.values().forEach(ledger -> stored.addAll(ledger.received));
        stored.removeAll(refused);
        ledgers.values().forEach(ledger -> conclude(ledger, stored));
        return new Verdict(
                confirmed.size(),
                refused.size(),
                deliveries,
                duplicates,
                ledgers.values().stream()
                        .mapToLong(ledger -> ledger.acked.size())
                        .sum(),
                ledgers.values().stream()
                        .mapToLong(ledger -> deadLettersOf(ledger).size())
                        .sum(),
                List.copyOf(violations));
    }

    private void conclude(Ledger ledger, Set<String> stored) {
        refused.stream()
                .filter(ledger.received::contains)
                .forEach(message -> report(Kind.NEVER_PUBLISHED, ledger, message));
        Set<String> deadLetters = deadLettersOf(ledger);
        List<Event.Publishing> owed = published.values().stream()
                .filter(publish -> stored.contains(publish.message()))
                .filter(publish -> publish.audience().contains(ledger.terms.subscription()))
                .toList();
        for (Event.Publishing publish : owed) {
            if (!ledger.acking.contains(publish.message()) && !deadLetters.contains(publish.message())) {
                report(Kind.LOST, ledger, publish.message());
            }
        }
        checkOrder(ledger, owed, deadLetters);
    }

    /** Nobody sees when a message is dead-lettered, so none has to wait for one that was. */
    private void checkOrder(Ledger ledger, List<Event.Publishing> owed, Set<String> deadLetters) {
        Map<String, KeyOrder> byKey = new HashMap<>();
        Map<String, KeyOrder> byMessage = new HashMap<>();
        for (Event.Publishing publish : owed) {
            if (ledger.promises(Promise.ORDER) && !publish.key().isEmpty()) {
                KeyOrder order = byKey.computeIfAbsent(publish.key(), key -> new KeyOrder());
                order.append(publish.message(), !deadLetters.contains(publish.message()));
                byMessage.put(publish.message(), order);
            }
        }
        for (Event step : ledger.steps) {
            if (step instanceof Event.Acking ack) {
                KeyOrder order = byMessage.get(ack.message());
                if (order != null) {
                    order.ack(ack.message());
                }
            } else if (step instanceof Event.Delivered delivery) {
                KeyOrder order = byMessage.get(delivery.message());
                if (order != null && !order.deliver(delivery.message(), ledger.promises(Promise.ORDERED_REPLAY))) {
                    report(Kind.OUT_OF_ORDER, ledger, delivery.message());
                }
            }
        }
    }

    private Set<String> deadLettersOf(Ledger ledger) {
        String name = ledger.terms.deadLetters();
        return name.isEmpty() ? Set.of() : ledger(name).acking;
    }

    private Ledger ledger(String subscription) {
        Ledger ledger = ledgers.get(subscription);
        if (ledger == null) {
            throw new IllegalArgumentException("The history uses " + subscription + " before it is subscribed.");
        }
        return ledger;
    }

    private void report(Kind kind, Ledger ledger, String message) {
        violations.add(new Violation(kind, ledger.terms.subscription(), message));
    }
}
