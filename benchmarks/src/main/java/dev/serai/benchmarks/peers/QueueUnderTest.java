package dev.serai.benchmarks.peers;

import dev.serai.benchmarks.Pipeline;
import java.util.function.IntPredicate;
import org.apache.camel.Component;

/** An empty queue of one contender, set up for one run of one workload. */
interface QueueUnderTest {

    Component component();

    String producerUri();

    String consumerUri();

    /** Whatever differs from the defaults and is not in the URIs. */
    String settings();

    /** Sends in bulk, in the way that suits this queue best, and returns once all is confirmed. */
    default void sendInBulk(Pipeline pipeline, IntPredicate more) throws Exception {
        pipeline.sendWhile(more, Pipeline.BULK_IN_FLIGHT);
    }

    /** Ends whatever was started beside the component. */
    default void stop() throws Exception {}

    /** A queue that is no more than its component. */
    record InProcess(Component component, String producerUri, String consumerUri, String settings)
            implements QueueUnderTest {}
}
