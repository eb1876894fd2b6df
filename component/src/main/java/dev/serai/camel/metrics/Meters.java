package dev.serai.camel.metrics;

import dev.serai.broker.Broker;
import dev.serai.broker.Capability;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.camel.metrics.Metric.Sample;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.ExtendedCamelContext;
import org.apache.camel.util.ObjectHelper;
import org.jspecify.annotations.Nullable;

/** A component's meters. They cost nothing unless the Camel registry holds a Micrometer {@code MeterRegistry}. */
public final class Meters {

    private record ContextMeters(Map<Component, Meters> byComponent) {}

    private final Component component;
    private final Map<String, Supplier<List<Sample>>> sources = new ConcurrentHashMap<>();
    private volatile @Nullable MicrometerBinding binding;
    private Broker.@Nullable Watch watch;

    private Meters(Component component) {
        this.component = component;
    }

    /** The meters of a {@code pubsub:} component. Its context keeps them, so they stay out of its public API. */
    public static synchronized Meters of(Component component) {
        ExtendedCamelContext context = component.getCamelContext().getCamelContextExtension();
        ContextMeters all = context.getContextPlugin(ContextMeters.class);
        if (all == null) {
            all = new ContextMeters(new HashMap<>());
            context.addContextPlugin(ContextMeters.class, all);
        }
        return all.byComponent().computeIfAbsent(component, Meters::new);
    }

    /**
     * Shows further figures beside the broker's, in place of any source of that name. The source is asked once for each
     * scrape, and must not block. Meters come and go with its samples.
     */
    public void add(String name, Supplier<List<Sample>> source) {
        sources.put(name, source);
        MicrometerBinding bound = binding;
        if (bound != null) {
            bound.refreshSoon();
        }
    }

    /** Shows the results of a server's push requests, which it counts by subscription and by class of response. */
    public void addPushRequests(Supplier<Map<String, Map<String, Long>>> counts) {
        add("push", () -> PushSamples.of(counts.get()));
    }

    /** Registers the meters. The component calls this once its broker is open. */
    public void start(Broker broker) {
        CamelContext camel = component.getCamelContext();
        if (ObjectHelper.loadClass("io.micrometer.core.instrument.MeterRegistry", Meters.class.getClassLoader())
                == null) {
            return;
        }
        MicrometerBinding bound = MicrometerBinding.find(camel, this::samples);
        if (bound == null) {
            return;
        }
        binding = bound;
        if (broker.supports(Capability.SERVING)) {
            watch = broker.watchSubscriptions(changed -> bound.refreshSoon());
        }
        add("memory", () -> MemorySamples.of(MemoryBudget.ofProcess()));
        add("broker", new BrokerSamples(broker, this::componentName));
    }

    /** Removes the meters. The component calls this before it closes its broker. */
    public void stop() {
        if (watch != null) {
            watch.close();
            watch = null;
        }
        MicrometerBinding bound = binding;
        binding = null;
        if (bound != null) {
            bound.close();
        }
        sources.remove("broker");
    }

    private List<Sample> samples() {
        List<Sample> all = new ArrayList<>();
        sources.values().forEach(source -> all.addAll(source.get()));
        return all;
    }

    /**
     * The name tells apart two brokers in one application. It is looked up late, since Camel may start a component
     * before it registers its name.
     */
    public String componentName() {
        CamelContext camel = component.getCamelContext();
        return camel.getComponentNames().stream()
                .filter(name -> component.equals(camel.hasComponent(name)))
                .findFirst()
                .orElse(component.getDefaultName());
    }
}
