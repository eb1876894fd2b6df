package dev.serai.broker.internal.delivery.partition;

/**
 * Counts what has become of a partition's messages since the subscription was created.
 *
 * @param redriven its dead letters that were returned to it
 * @param skipped the messages that were not for it, because of its filter or because they were redriven to a sibling
 * @param duplicates the messages that were acked unprocessed, because their deduplication key had been processed
 */
public record Totals(long deadLettered, long expired, long redriven, long skipped, long duplicates) {

    public static final Totals ZERO = new Totals(0, 0, 0, 0, 0);

    static final Totals ONE_DEAD_LETTER = new Totals(1, 0, 0, 0, 0);
    static final Totals ONE_SKIPPED = new Totals(0, 0, 0, 1, 0);
    static final Totals ONE_DUPLICATE = new Totals(0, 0, 0, 0, 1);

    static Totals ofExpired(long messages) {
        return new Totals(0, messages, 0, 0, 0);
    }

    static Totals ofRedriven(long messages) {
        return new Totals(0, 0, messages, 0, 0);
    }

    public Totals plus(Totals other) {
        return new Totals(
                deadLettered + other.deadLettered,
                expired + other.expired,
                redriven + other.redriven,
                skipped + other.skipped,
                duplicates + other.duplicates);
    }
}
