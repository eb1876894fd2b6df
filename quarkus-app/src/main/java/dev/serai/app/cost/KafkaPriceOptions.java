package dev.serai.app.cost;

import dev.serai.routes.cost.PriceSheet;
import dev.serai.routes.cost.Quantities;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options that put a price on self-run Kafka, as a picocli mixin. */
public final class KafkaPriceOptions {

    private static final int DEFAULT_NODES = 3;

    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    CommandSpec spec;

    @Option(names = "--kafka-node-price", paramLabel = "USD", description = "One node for an hour. Adds Kafka.")
    @Nullable
    String nodePrice;

    @Option(names = "--kafka-nodes", paramLabel = "N", description = "Default: " + DEFAULT_NODES + ".")
    @Nullable
    Integer nodes;

    /** The sheet, with Kafka if it was given a price. */
    public PriceSheet addTo(PriceSheet sheet) {
        if (nodePrice == null) {
            if (nodes != null) {
                throw new ParameterException(spec.commandLine(), "--kafka-nodes needs --kafka-node-price.");
            }
            return sheet;
        }
        try {
            return sheet.withKafka(
                    CostCommand.read("--kafka-node-price", nodePrice, Quantities::price),
                    Objects.requireNonNullElse(nodes, DEFAULT_NODES));
        } catch (IllegalArgumentException e) {
            throw new ParameterException(spec.commandLine(), String.valueOf(e.getMessage()), e);
        }
    }
}
