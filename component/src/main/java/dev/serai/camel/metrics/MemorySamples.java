package dev.serai.camel.metrics;

import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.camel.metrics.Metric.Sample;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The memory budget as samples. They have no label for a component, since all components of a process share it. */
final class MemorySamples {

    private static final Metric BUDGET = Metric.gauge("serai.memory.budget_bytes", "The size of the memory budget");
    private static final Metric USED = Metric.gauge("serai.memory.used_bytes", "The memory that is held, by its use");
    private static final Metric WAITING = Metric.gauge("serai.memory.waiting", "How many are waiting for memory");
    private static final Metric WAITS =
            Metric.counter("serai.memory.wait_count", "Times that work had to wait for memory");

    private MemorySamples() {}

    static List<Sample> of(MemoryBudget budget) {
        List<Sample> samples = new ArrayList<>();
        samples.add(BUDGET.of(List.of(), (double) budget.capacity()));
        for (MemoryUse use : MemoryUse.values()) {
            List<String> labels = List.of("use", use.name().toLowerCase(Locale.ROOT));
            MemoryBudget.Usage usage = budget.usage(use);
            samples.add(USED.of(labels, (double) usage.bytes()));
            samples.add(WAITING.of(labels, usage.waiting()));
            samples.add(WAITS.of(labels, (double) usage.waits()));
        }
        return samples;
    }
}
