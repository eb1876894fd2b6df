package dev.serai.routes.cost;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;

/**
 * The bill for one month of a workload on one service.
 *
 * @param prices where its prices are from, and their date
 * @param workings how the billed quantities follow from the workload
 * @param leftOut what the total does not cover
 */
public record Bill(String service, String prices, List<String> workings, List<Charge> charges, List<String> leftOut) {

    /** One line of a bill, in dollars. A credit is negative. */
    public record Charge(String arithmetic, BigDecimal amount) {

        /** Rounds to the cent, so that the lines add up to the total. */
        public Charge {
            amount = amount.setScale(2, RoundingMode.HALF_UP);
        }

        static Charge of(BigDecimal quantity, String unit, BigDecimal price) {
            return new Charge(
                    NumberText.number(quantity) + " " + unit + " x " + NumberText.dollars(price),
                    quantity.multiply(price));
        }
    }

    /** Copies the lists. */
    public Bill {
        workings = List.copyOf(workings);
        charges = List.copyOf(charges);
        leftOut = List.copyOf(leftOut);
    }

    /** The sum of the charges. */
    public BigDecimal total() {
        return sum(charges);
    }

    static BigDecimal sum(List<Charge> charges) {
        return charges.stream().map(Charge::amount).reduce(new BigDecimal("0.00"), BigDecimal::add);
    }
}
