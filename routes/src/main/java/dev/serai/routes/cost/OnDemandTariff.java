package dev.serai.routes.cost;

import static java.math.BigDecimal.ZERO;
import static java.math.RoundingMode.CEILING;

import dev.serai.routes.cost.Bill.Charge;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The prices of Kinesis on demand, which bills the bytes in and out, with either a price for the stream or a minimum
 * throughput.
 */
final class OnDemandTariff implements Tariff {

    static final List<String> KEYS = List.of("per", "in", "out", "streamHour", "recordRounding", "minimumThroughput");

    private final String service;
    private final String provenance;
    private final PriceSection.Unit unit;
    private final BigDecimal in;
    private final BigDecimal out;
    private final BigDecimal minimum;
    private final @Nullable BigDecimal streamHour;
    private final @Nullable BigDecimal rounding;

    OnDemandTariff(String service, PriceSection section) {
        this.service = service;
        provenance = section.provenance();
        unit = section.unit("per");
        in = PriceSection.price(section.get("in"));
        out = PriceSection.price(section.get("out"));
        minimum = section.find("minimumThroughput")
                .map(PriceSection::positiveRate)
                .orElse(ZERO);
        streamHour = section.find("streamHour").map(PriceSection::price).orElse(null);
        rounding =
                section.find("recordRounding").map(PriceSection::positiveSize).orElse(null);
    }

    @Override
    public Bill bill(Workload workload) {
        List<String> workings = new ArrayList<>();
        BigDecimal record = rounding == null
                ? workload.messageBytes()
                : workload.messageBytes().divide(rounding, 0, CEILING).multiply(rounding);
        if (record.compareTo(workload.messageBytes()) > 0) {
            workings.add("A record of " + NumberText.size(workload.messageBytes()) + " is billed as "
                    + NumberText.size(record) + " on the way in");
        }
        BigDecimal written = workload.messagesPerSecond().multiply(record);
        BigDecimal read = workload.readBytesPerSecond();
        if (written.min(read).compareTo(minimum) < 0) {
            workings.add("At least " + NumberText.rate(minimum) + " is billed each way");
        }
        List<Charge> charges = new ArrayList<>();
        if (streamHour != null) {
            charges.add(Charge.of(workload.hours(), "stream hours", streamHour));
        }
        charges.add(Charge.of(unit.count(written.max(minimum).multiply(workload.seconds())), unit.name() + " in", in));
        charges.add(Charge.of(unit.count(read.max(minimum).multiply(workload.seconds())), unit.name() + " out", out));
        return new Bill(service, provenance, workings, charges, ShardTariff.LEFT_OUT);
    }
}
