package dev.serai.routes.cost;

import com.google.common.base.Strings;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.serai.broker.internal.text.Amounts;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Compares what one month of a workload costs on each service of a price sheet.
 *
 * <pre>
 * Comparison.of(Workload.of(1e6, 1_000, 1), PriceSheet.bundled(PriceSheet.NEWEST)).text()
 * </pre>
 *
 * @param bills Pub/Sub's first
 * @param breakEvens between Pub/Sub and each of the others, in their order
 */
public record Comparison(Workload workload, List<Bill> bills, List<BreakEven> breakEvens) {

    private static final int ARITHMETIC_WIDTH = 52;
    private static final int AMOUNT_WIDTH = 16;

    /** Copies the lists. */
    public Comparison {
        bills = List.copyOf(bills);
        breakEvens = List.copyOf(breakEvens);
    }

    /** Works out the bills and the break-even points. */
    public static Comparison of(Workload workload, PriceSheet prices) {
        List<Bill> bills = new ArrayList<>(List.of(prices.pubsub().bill(workload)));
        List<BreakEven> breakEvens = new ArrayList<>();
        for (Tariff other : prices.others()) {
            bills.add(other.bill(workload));
            breakEvens.add(BreakEven.between(prices.pubsub(), other, workload));
        }
        return new Comparison(workload, bills, breakEvens);
    }

    /** The bill with the lowest total. */
    public Bill cheapest() {
        return bills.stream().min(Comparator.comparing(Bill::total)).orElseThrow();
    }

    /** Every bill with its arithmetic, and then how they compare. */
    public String text() {
        List<String> lines = new ArrayList<>();
        lines.add(Amounts.count(workload.days(), "day") + " at " + NumberText.rate(workload.bytesPerSecond()) + ": "
                + NumberText.number(workload.messagesPerSecond()) + " messages/s of "
                + NumberText.size(workload.messageBytes())
                + ", " + workload.batchSize() + " to a request, "
                + Amounts.count(workload.subscriptions(), "subscription"));
        for (Bill bill : bills) {
            lines.add("");
            lines.add(bill.service() + " (" + bill.prices() + ")");
            bill.workings().forEach(working -> lines.add("  " + working));
            bill.charges().forEach(charge -> lines.add(row(charge.arithmetic(), charge.amount())));
            lines.add(row("Total", bill.total()));
            lines.add("  Left out: " + String.join("; ", bill.leftOut()));
        }
        lines.add("");
        lines.add("Cheapest: " + cheapest().service() + ", at "
                + NumberText.dollars(cheapest().total()) + ". No total has taxes or discounts.");
        for (int index = 0; index < breakEvens.size(); index++) {
            lines.add(ratio(bills.get(0), bills.get(index + 1)));
            lines.add("  Break-even: " + breakEvens.get(index).sentence());
        }
        return String.join("\n", lines) + "\n";
    }

    /** The same as one JSON object, with amounts in dollars. */
    public String json() {
        Gson gson = new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create();
        JsonObject json = gson.toJsonTree(this).getAsJsonObject();
        JsonArray billsJson = json.getAsJsonArray("bills");
        for (int index = 0; index < bills.size(); index++) {
            billsJson
                    .get(index)
                    .getAsJsonObject()
                    .addProperty("total", bills.get(index).total());
        }
        json.addProperty("cheapest", cheapest().service());
        json.addProperty("currency", "USD");
        return gson.toJson(json) + "\n";
    }

    private static String row(String arithmetic, BigDecimal amount) {
        return "  " + Strings.padEnd(arithmetic, ARITHMETIC_WIDTH, ' ')
                + Strings.padStart(" " + NumberText.dollars(amount), AMOUNT_WIDTH, ' ');
    }

    private static String ratio(Bill one, Bill other) {
        int order = one.total().compareTo(other.total());
        if (order == 0) {
            return one.service() + " and " + other.service() + " cost the same.";
        }
        Bill expensive = order > 0 ? one : other;
        Bill cheap = order > 0 ? other : one;
        BigDecimal difference = expensive.total().subtract(cheap.total());
        // "1.0 times as much" would say nothing, and nothing is a multiple of free.
        if (cheap.total().signum() == 0 || difference.scaleByPowerOfTen(1).compareTo(cheap.total()) < 0) {
            return expensive.service() + " costs " + NumberText.dollars(difference) + " more than " + cheap.service()
                    + ".";
        }
        int decimals = expensive.total().compareTo(cheap.total().scaleByPowerOfTen(1)) < 0 ? 1 : 0;
        return expensive.service() + " costs "
                + NumberText.number(expensive.total().divide(cheap.total(), decimals, RoundingMode.HALF_UP))
                + " times as much as "
                + cheap.service() + ".";
    }
}
