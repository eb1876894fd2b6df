package dev.serai.benchmarks.torture.history;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What a {@link HistoryChecker} found.
 *
 * @param confirmed messages whose publish was confirmed
 * @param refused messages whose publish was refused
 * @param deliveries deliveries, on all subscriptions
 * @param duplicates deliveries of a message that a consumer had already acked, which at-least-once delivery allows
 * @param confirmedAcks acks that the broker confirmed
 * @param deadLetters messages that came as dead letters
 */
public record CheckResult(
        long confirmed,
        long refused,
        long deliveries,
        long duplicates,
        long confirmedAcks,
        long deadLetters,
        List<Violation> violations) {

    /** How often each guarantee was broken. */
    public Map<Violation.Kind, Long> violationCounts() {
        return violations.stream().collect(Collectors.groupingBy(Violation::kind, TreeMap::new, Collectors.counting()));
    }

    @Override
    public String toString() {
        return String.format(
                Locale.ROOT,
                "%,d confirmed, %,d refused, %,d deliveries, %,d duplicates, %,d confirmed acks, %,d dead letters; %s",
                confirmed,
                refused,
                deliveries,
                duplicates,
                confirmedAcks,
                deadLetters,
                violations.isEmpty() ? "no violation" : violationCounts() + ", first " + violations.get(0));
    }
}
