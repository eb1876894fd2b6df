package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.DeliveryChecker;
import dev.serai.benchmarks.Pipeline;

/**
 * The steps in which one message stays unacked while all later ones are acked. It must keep neither their memory nor
 * their disk space in use.
 */
final class StuckMessageSteps {

    private StuckMessageSteps() {}

    /** Leaves the broker open, with the message still in flight. */
    static void ackAllButFirst(StepRecorder recorder, int size) throws Exception {
        DeliveryChecker checker = new DeliveryChecker();
        Pipeline pipeline = Pipeline.throughSerai(recorder.data(), "&ackMode=NONE", new AckAllButFirst(checker));
        pipeline.consume();
        recorder.time("publish and ack", () -> {
            pipeline.sendUpTo(1 + size);
            checker.await(1 + size);
        });
        StepRecorder.awaitBacklog(pipeline, 1, 1);
        recorder.awaitDiskReturned();
        recorder.recordLiveHeap();
    }

    /** After the crash that message comes back, and no other. */
    static void redeliverFirst(StepRecorder recorder, int size) throws Exception {
        DeliveryChecker checker = new DeliveryChecker();
        try (Pipeline pipeline = Pipeline.throughSerai(recorder.data(), "", checker)) {
            pipeline.consume();
            checker.await(1);
            recorder.recordRestart();
            StepRecorder.awaitBacklog(pipeline, 0, 0);
        }
        checker.await(1);
    }
}
