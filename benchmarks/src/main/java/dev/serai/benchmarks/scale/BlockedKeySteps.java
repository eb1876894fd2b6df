package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.DeliveryChecker;
import dev.serai.benchmarks.Pipeline;
import dev.serai.camel.PubsubConstants;

/**
 * The step in which one ordering key is blocked. The backlog begins with many messages of that key, of which the first
 * stays unacked. Two messages of each other key follow, and must all overtake it.
 */
final class BlockedKeySteps {

    private BlockedKeySteps() {}

    static void run(StepRecorder recorder, int keys) throws Exception {
        int blocked = keys / 10;
        int total = blocked + 2 * keys;
        DeliveryChecker checker = new DeliveryChecker();
        checker.requireOrder(number -> number < blocked ? number - 1 : number < blocked + keys ? -1 : number - keys);
        AckAllButFirst processor = new AckAllButFirst(checker);
        try (Pipeline pipeline =
                Pipeline.throughSerai(recorder.data(), "&messageOrderingEnabled=true&ackMode=NONE", processor)) {
            pipeline.customize((message, number) -> message.setHeader(
                    PubsubConstants.ORDERING_KEY, number < blocked ? "blocked" : "customer-" + number % keys));
            recorder.time("publish", () -> pipeline.sendUpTo(total));
            recorder.time("drain the other keys", () -> {
                pipeline.consume();
                checker.await(total, number -> number == 0 || number >= blocked);
            });
            StepRecorder.awaitBacklog(pipeline, blocked, 1);
            recorder.recordLiveHeap();
            recorder.time("drain the blocked key", () -> {
                processor.ackTheFirst();
                checker.await(total);
            });
            StepRecorder.awaitBacklog(pipeline, 0, 0);
        }
    }
}
