package dev.serai.routes.cost;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoublePredicate;

/**
 * The throughputs at which Pub/Sub and another service change places, with the rest of the workload as it is. Tiers and
 * whole shards can make that happen more than once.
 *
 * @param pubsubFirst whether Pub/Sub costs no more than the other below the first of them
 * @param bytesPerSecond in ascending order, to three digits; empty if one is the cheaper from 1 B/s to 100 GB/s
 */
public record BreakEven(String service, boolean pubsubFirst, List<BigDecimal> bytesPerSecond) {

    private static final double HIGHEST = 1e11;

    /** The factor between the throughputs that are tried. Two break-even points within one step go unseen. */
    private static final double STEP = 1.1;

    private static final int HALVINGS = 16;

    /** Copies the list. */
    public BreakEven {
        bytesPerSecond = List.copyOf(bytesPerSecond);
    }

    static BreakEven between(Tariff pubsub, Tariff other, Workload workload) {
        DoublePredicate pubsubIsCheaper = rate -> {
            Workload scaled = workload.at(BigDecimal.valueOf(rate));
            return pubsub.bill(scaled).total().compareTo(other.bill(scaled).total()) <= 0;
        };
        List<BigDecimal> crossings = new ArrayList<>();
        boolean first = pubsubIsCheaper.test(1);
        boolean cheaper = first;
        for (double rate = 1; rate < HIGHEST; rate *= STEP) {
            if (pubsubIsCheaper.test(rate * STEP) != cheaper) {
                crossings.add(bisect(cheaper ? pubsubIsCheaper : pubsubIsCheaper.negate(), rate, rate * STEP));
                cheaper = !cheaper;
            }
        }
        return new BreakEven(other.bill(workload).service(), first, crossings);
    }

    /** Says which is cheaper where. */
    public String sentence() {
        String low = pubsubFirst ? "Pub/Sub" : service;
        if (bytesPerSecond.isEmpty()) {
            return low + " is cheaper at every throughput up to " + NumberText.rate(BigDecimal.valueOf(HIGHEST)) + ".";
        }
        String high = pubsubFirst == (bytesPerSecond.size() % 2 == 0) ? "Pub/Sub" : service;
        String start = low + " is cheaper below " + NumberText.rate(bytesPerSecond.get(0)) + ", and " + high + " above";
        return bytesPerSecond.size() == 1
                ? start + "."
                : start + " " + NumberText.rate(bytesPerSecond.get(bytesPerSecond.size() - 1))
                        + "; in between, they change places.";
    }

    private static BigDecimal bisect(DoublePredicate holds, double from, double to) {
        double low = from;
        double high = to;
        for (int halvings = 0; halvings < HALVINGS; halvings++) {
            double middle = (low + high) / 2;
            if (holds.test(middle)) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return BigDecimal.valueOf(high).round(new MathContext(3)).setScale(2, RoundingMode.HALF_UP);
    }
}
