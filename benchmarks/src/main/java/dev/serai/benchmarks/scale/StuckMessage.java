package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.Arrivals;
import dev.serai.benchmarks.Pipeline;

/** One message stays unacked while all behind it are acked. It must hold neither memory nor their disk space. */
final class StuckMessage {

    private StuckMessage() {}

    /** Leaves the broker open, with the message still in flight. */
    static void overtake(Probe probe, int size) throws Exception {
        Arrivals arrivals = new Arrivals();
        Pipeline pipeline = Pipeline.throughSerai(probe.data(), "&ackMode=NONE", new Holder(arrivals));
        pipeline.consume();
        probe.time("publish and ack", () -> {
            pipeline.sendUpTo(1 + size);
            arrivals.await(1 + size);
        });
        Probe.awaitBacklog(pipeline, 1, 1);
        probe.awaitDiskReturned();
        probe.noteLiveHeap();
    }

    /** After the crash that message comes back, and no other. */
    static void release(Probe probe, int size) throws Exception {
        Arrivals arrivals = new Arrivals();
        try (Pipeline pipeline = Pipeline.throughSerai(probe.data(), "", arrivals)) {
            pipeline.consume();
            arrivals.await(1);
            probe.restarted();
            Probe.awaitBacklog(pipeline, 0, 0);
        }
        arrivals.await(1);
    }
}
