package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.DeliveryChecker;
import dev.serai.benchmarks.Pipeline;

/** The steps that build a backlog far larger than the heap, with no consumer, and then drain it. */
final class BacklogSteps {

    private BacklogSteps() {}

    /** Leaves the broker open, so that the restart has a write-ahead log to recover. */
    static void fill(StepRecorder recorder, int size) throws Exception {
        fill(recorder, Pipeline.throughSerai(recorder.data(), "", new DeliveryChecker()), size);
    }

    static void drain(StepRecorder recorder, int size) throws Exception {
        DeliveryChecker checker = new DeliveryChecker();
        checker.listen(number -> {
            if (number == 0) {
                recorder.recordRestart();
            }
        });
        try (Pipeline pipeline = Pipeline.throughSerai(recorder.data(), "", checker)) {
            drain(recorder, pipeline, checker, size);
        }
    }

    static void fillAndReclaim(StepRecorder recorder, int size) throws Exception {
        DeliveryChecker checker = new DeliveryChecker();
        try (Pipeline pipeline = Pipeline.throughSerai(recorder.data(), "", checker)) {
            fill(recorder, pipeline, size);
            drain(recorder, pipeline, checker, size);
            recorder.awaitDiskReturned();
        }
    }

    private static void fill(StepRecorder recorder, Pipeline pipeline, int size) throws Exception {
        recorder.time("publish", () -> pipeline.sendUpTo(size));
        StepRecorder.awaitBacklog(pipeline, size, 0);
        recorder.recordLiveHeap();
        recorder.recordDisk();
    }

    private static void drain(StepRecorder recorder, Pipeline pipeline, DeliveryChecker checker, int size)
            throws Exception {
        recorder.time("drain", () -> {
            pipeline.consume();
            checker.await(size);
        });
        StepRecorder.awaitBacklog(pipeline, 0, 0);
    }
}
