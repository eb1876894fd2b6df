package dev.serai.app.cost;

import dev.serai.routes.cost.Comparison;
import dev.serai.routes.cost.PriceSheet;
import dev.serai.routes.cost.Quantities;
import dev.serai.routes.cost.Workload;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code serai cost}, which needs no Quarkus. */
@Command(
        name = "cost",
        sortOptions = false,
        description = "Compares a month on Pub/Sub, Kinesis and self-run Kafka, with the arithmetic.")
public final class CostCommand implements Runnable {

    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    CommandSpec spec;

    @Option(names = "--throughput", paramLabel = "RATE", description = "What is published, such as 1MB/s or 50GB/day.")
    @Nullable
    String throughput;

    @Option(names = "--message-size", paramLabel = "SIZE", description = "Default: 1KB.")
    String messageSize = "1KB";

    @Option(names = "--batch-size", paramLabel = "N", description = "Messages in a Pub/Sub request. Default: 1.")
    int batchSize = 1;

    @Option(names = "--subscriptions", paramLabel = "N", description = "Readers of every message. Default: 1.")
    int subscriptions = 1;

    @Option(names = "--days", paramLabel = "N", description = "The length of the month. Default: 30.")
    int days = 30;

    @Mixin
    KafkaPriceOptions kafka = new KafkaPriceOptions();

    @Option(
            names = "--prices",
            paramLabel = "SHEET",
            description = "A year's sheet, or your own file. Default: " + PriceSheet.NEWEST + ".")
    String prices = PriceSheet.NEWEST;

    @Option(names = "--show-prices", description = "Prints a year's sheet, to copy and change.")
    boolean showPrices;

    @Option(names = "--json", description = "Prints JSON.")
    boolean json;

    private CostCommand() {}

    @Override
    public void run() {
        PrintWriter out = spec.commandLine().getOut();
        try {
            out.print(showPrices ? PriceSheet.text(prices) : compare());
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), String.valueOf(e.getMessage()), e);
        }
        out.flush();
    }

    private String compare() {
        if (throughput == null) {
            throw new IllegalArgumentException("Give --throughput, such as --throughput 1MB/s.");
        }
        Workload workload = new Workload(
                read("--throughput", throughput, Quantities::rate),
                read("--message-size", messageSize, Quantities::size),
                batchSize,
                subscriptions,
                days);
        PriceSheet sheet = kafka.addTo(sheet());
        Comparison comparison = Comparison.of(workload, sheet);
        if (json) {
            return comparison.json();
        }
        return comparison.text() + (!sheet.hasKafka() ? "To add self-run Kafka, give --kafka-node-price.\n" : "");
    }

    private PriceSheet sheet() {
        if (PriceSheet.BUNDLED.contains(prices)) {
            return PriceSheet.bundled(prices);
        }
        if (!Files.exists(Path.of(prices))) {
            throw new IllegalArgumentException("--prices takes " + String.join(", ", PriceSheet.BUNDLED)
                    + " or a file, and there is no file '" + prices + "'.");
        }
        return PriceSheet.read(Path.of(prices));
    }

    static BigDecimal read(String option, String text, Function<String, BigDecimal> parser) {
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(option + ": " + e.getMessage(), e);
        }
    }
}
