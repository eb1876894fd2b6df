package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.DeliveryChecker;
import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.Pipeline;
import java.time.Duration;

/**
 * The step that sends messages of the largest size as fast as the broker accepts them. Only the broker's backpressure
 * protects the heap.
 */
final class LargeMessageSteps {

    private static final int LENGTH = 10_000_000;

    private LargeMessageSteps() {}

    static void stream(StepRecorder recorder, int size) throws Exception {
        DeliveryChecker checker = new DeliveryChecker(LENGTH, Duration.ofSeconds(30));
        try (Pipeline pipeline = Pipeline.throughSerai(recorder.data(), "", checker)) {
            pipeline.customize((message, number) -> message.setBody(Payloads.numbered(number, LENGTH)));
            pipeline.consume();
            recorder.time("publish and consume", () -> {
                pipeline.sendUpTo(size);
                checker.await(size);
            });
            StepRecorder.awaitBacklog(pipeline, 0, 0);
            recorder.recordLiveHeap();
        }
    }
}
