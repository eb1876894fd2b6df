package dev.serai.camel.metrics;

import static dev.serai.camel.testing.RouteTestSupport.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.metrics.Metric.Sample;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MockClock;
import io.micrometer.core.instrument.simple.SimpleConfig;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MicrometerBindingTest {

    private static final Metric FETCHES = Metric.gauge("fetches", "How often the source has been asked");
    private static final int METERS = 1_000;

    private final MockClock clock = new MockClock();
    private final MeterRegistry registry = new SimpleMeterRegistry(SimpleConfig.DEFAULT, clock);
    private final AtomicInteger fetches = new AtomicInteger();
    private final Semaphore answers = new Semaphore(1);
    private final MicrometerBinding binding =
            new MicrometerBinding(Set.of(registry), this::fetch, Executors.newSingleThreadScheduledExecutor());

    @BeforeEach
    void register() {
        binding.refreshSoon();
        eventually(() -> registry.getMeters().size() == METERS);
    }

    @AfterEach
    void close() {
        answers.release(METERS);
        binding.close();
    }

    @Test
    void eachScrapeAsksOnce() {
        answers.release(METERS);

        assertThat(scrape()).hasSize(METERS).containsOnly(2.0);
        assertThat(scrape()).hasSize(METERS).containsOnly(3.0);
    }

    @Test
    void aSourceThatHangsLeavesScrapesWithItsLastFiguresUntilItAnswers() {
        assertThat(scrape()).containsOnly(1.0);
        assertThat(scrape()).containsOnly(1.0);
        assertThat(fetches).hasValue(2);

        answers.release(METERS);

        eventually(() -> scrape().stream().allMatch(value -> value > 2));
    }

    private List<Sample> fetch() {
        int fetch = fetches.incrementAndGet();
        answers.acquireUninterruptibly();
        return IntStream.range(0, METERS)
                .mapToObj(number -> FETCHES.of(List.of("number", Integer.toString(number)), fetch))
                .toList();
    }

    private List<Double> scrape() {
        clock.add(MicrometerBinding.FRESH_FOR);
        return registry.get("fetches").gauges().stream().map(Gauge::value).toList();
    }
}
