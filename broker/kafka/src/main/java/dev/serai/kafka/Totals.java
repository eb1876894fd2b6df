package dev.serai.kafka;

/**
 * What has become of a partition's messages since the subscription was created.
 *
 * @param skipped those that were not for it, because of its filter or because they were redriven to a sibling
 */
record Totals(long deadLettered, long expired, long redriven, long skipped) {

    static final Totals ZERO = new Totals(0, 0, 0, 0);

    static Totals read(Wire.In in) {
        return new Totals(in.number(), in.number(), in.number(), in.number());
    }

    void write(Wire.Out out) {
        out.number(deadLettered).number(expired).number(redriven).number(skipped);
    }

    Totals plus(Totals other) {
        return new Totals(
                deadLettered + other.deadLettered,
                expired + other.expired,
                redriven + other.redriven,
                skipped + other.skipped);
    }
}
