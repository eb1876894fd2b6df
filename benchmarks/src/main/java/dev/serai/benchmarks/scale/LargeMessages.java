package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.Arrivals;
import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.Pipeline;
import java.time.Duration;

/** Messages of the largest size, sent as fast as they are taken. Only the broker's backpressure protects the heap. */
final class LargeMessages {

    private static final int LENGTH = 10_000_000;

    private LargeMessages() {}

    static void stream(Probe probe, int size) throws Exception {
        Arrivals arrivals = new Arrivals(LENGTH, Duration.ofSeconds(30));
        try (Pipeline pipeline = Pipeline.throughSerai(probe.data(), "", arrivals)) {
            pipeline.stamp((message, number) -> message.setBody(Payloads.numbered(number, LENGTH)));
            pipeline.consume();
            probe.time("publish and consume", () -> {
                pipeline.sendUpTo(size);
                arrivals.await(size);
            });
            Probe.awaitBacklog(pipeline, 0, 0);
            probe.noteLiveHeap();
        }
    }
}
