package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.Arrivals;
import dev.serai.benchmarks.Pipeline;

/** A backlog far larger than the heap, built with no consumer and then drained. */
final class Backlog {

    private Backlog() {}

    /** Leaves the broker open, so that the restart has a write-ahead log to recover. */
    static void fill(Probe probe, int size) throws Exception {
        fill(probe, Pipeline.throughSerai(probe.data(), "", new Arrivals()), size);
    }

    static void drain(Probe probe, int size) throws Exception {
        Arrivals arrivals = new Arrivals();
        arrivals.listen(number -> {
            if (number == 0) {
                probe.restarted();
            }
        });
        try (Pipeline pipeline = Pipeline.throughSerai(probe.data(), "", arrivals)) {
            drain(probe, pipeline, arrivals, size);
        }
    }

    static void fillAndReclaim(Probe probe, int size) throws Exception {
        Arrivals arrivals = new Arrivals();
        try (Pipeline pipeline = Pipeline.throughSerai(probe.data(), "", arrivals)) {
            fill(probe, pipeline, size);
            drain(probe, pipeline, arrivals, size);
            probe.awaitDiskReturned();
        }
    }

    private static void fill(Probe probe, Pipeline pipeline, int size) throws Exception {
        probe.time("publish", () -> pipeline.sendUpTo(size));
        Probe.awaitBacklog(pipeline, size, 0);
        probe.noteLiveHeap();
        probe.noteDisk();
    }

    private static void drain(Probe probe, Pipeline pipeline, Arrivals arrivals, int size) throws Exception {
        probe.time("drain", () -> {
            pipeline.consume();
            arrivals.await(size);
        });
        Probe.awaitBacklog(pipeline, 0, 0);
    }
}
