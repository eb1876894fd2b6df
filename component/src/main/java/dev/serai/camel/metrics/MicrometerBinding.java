package dev.serai.camel.metrics;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.camel.metrics.Metric.Sample;
import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Keeps one meter for each sample. Micrometer does not announce a scrape, so the first meter that is read fetches all
 * samples, and the others share them. The fetch runs on a thread of its own, so that a scrape can give up on it.
 */
final class MicrometerBinding implements AutoCloseable {

    static final Duration FRESH_FOR = Duration.ofSeconds(1);

    private static final Logger LOG = SummarizingLogger.of(MicrometerBinding.class);
    private static final Duration FETCH_TIMEOUT = BrokerSamples.OVERVIEW_TIMEOUT.plusSeconds(1);

    /** Lets a burst of new subscriptions share one fetch. */
    private static final long REFRESH_DELAY_MILLIS = 200;

    private record Series(Metric metric, List<String> labels) {}

    /** The meters of one registry. */
    private record RegistryMeters(MeterRegistry registry, Map<Series, Meter> meters) {}

    private final List<RegistryMeters> registries;
    private final Supplier<List<Sample>> source;
    private final ScheduledExecutorService thread;
    private final Clock clock;
    private final AtomicBoolean refreshDue = new AtomicBoolean();
    private volatile Map<Series, Double> values = Map.of();

    /** Guards the two fields below. The fetch never takes it. */
    private final Object scrape = new Object();

    private Future<?> fetch = CompletableFuture.completedFuture(null);
    private long freshUntilNanos;

    MicrometerBinding(Set<MeterRegistry> targets, Supplier<List<Sample>> source, ScheduledExecutorService thread) {
        this.registries = targets.stream()
                .map(registry -> new RegistryMeters(registry, new HashMap<>()))
                .toList();
        this.source = source;
        this.thread = thread;
        clock = registries.get(0).registry().config().clock();
        freshUntilNanos = clock.monotonicTime();
    }

    /** Binds to the registries that Camel knows; null if there is none. */
    static @Nullable MicrometerBinding find(CamelContext camel, Supplier<List<Sample>> source) {
        Set<MeterRegistry> known = camel.getRegistry().findByType(MeterRegistry.class);
        Set<MeterRegistry> outermost = new HashSet<>(known);
        for (MeterRegistry registry : known) {
            // Quarkus and Spring Boot offer a composite beside its parts.
            if (registry instanceof CompositeMeterRegistry composite) {
                outermost.removeAll(composite.getRegistries());
            }
        }
        if (outermost.isEmpty()) {
            return null;
        }
        return new MicrometerBinding(
                outermost,
                source,
                camel.getExecutorServiceManager().newSingleThreadScheduledExecutor(source, "PubsubMeters"));
    }

    /** Brings the set of meters up to date ahead of the next scrape. It does not block. */
    void refreshSoon() {
        if (refreshDue.compareAndSet(false, true)) {
            try {
                var unused = thread.schedule(
                        () -> {
                            refreshDue.set(false);
                            refresh();
                        },
                        REFRESH_DELAY_MILLIS,
                        MILLISECONDS);
            } catch (RejectedExecutionException closed) {
                LOG.trace("The meters are closed", closed);
            }
        }
    }

    @Override
    public synchronized void close() {
        thread.shutdownNow();
        keepMetersOf(Set.of());
    }

    private double read(Series series) {
        synchronized (scrape) {
            // A fetch that an earlier scrape gave up on is not worth another wait.
            if (clock.monotonicTime() - freshUntilNanos >= 0 && fetch.isDone()) {
                awaitRefresh();
                freshUntilNanos = clock.monotonicTime() + FRESH_FOR.toNanos();
            }
        }
        return values.getOrDefault(series, Double.NaN);
    }

    private void awaitRefresh() {
        try {
            fetch = thread.submit(this::refresh);
            fetch.get(FETCH_TIMEOUT.toNanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException | RejectedExecutionException e) {
            LOG.debug("This scrape gets the figures of the last one", e);
        }
    }

    private void refresh() {
        try {
            Map<Series, Double> now = new HashMap<>();
            source.get().forEach(sample -> now.put(new Series(sample.metric(), sample.labels()), sample.value()));
            values = now;
            synchronized (this) {
                if (!thread.isShutdown()) {
                    keepMetersOf(now.keySet());
                }
            }
        } catch (RuntimeException e) {
            LOG.warn("Cannot update the meters", e);
        }
    }

    private void keepMetersOf(Set<Series> wanted) {
        for (RegistryMeters each : registries) {
            for (Series series : List.copyOf(each.meters().keySet())) {
                if (!wanted.contains(series)) {
                    each.registry().remove(each.meters().remove(series));
                }
            }
            wanted.forEach(series -> each.meters().computeIfAbsent(series, added -> register(added, each.registry())));
        }
    }

    private Meter register(Series series, MeterRegistry registry) {
        Metric metric = series.metric();
        String[] tags = series.labels().toArray(String[]::new);
        return metric.isCounter()
                ? FunctionCounter.builder(metric.name(), this, binding -> binding.read(series))
                        .description(metric.description())
                        .tags(tags)
                        .register(registry)
                : Gauge.builder(metric.name(), this, binding -> binding.read(series))
                        .description(metric.description())
                        .tags(tags)
                        .register(registry);
    }
}
