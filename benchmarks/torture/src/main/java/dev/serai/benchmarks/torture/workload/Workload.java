package dev.serai.benchmarks.torture.workload;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.torture.load.LoadSubscription;
import dev.serai.benchmarks.torture.load.RecordingConsumer;
import java.time.Duration;
import java.util.List;

/**
 * How a broker's process takes the load to {@link LoadSubscription#TOPIC}, and consumes it. Each message must get there
 * once and in its key's order, whatever the way, so one checker judges them all.
 */
public interface Workload {

    /** Sends a batch on its way, and records that in the history. One thread calls this. */
    void publish(List<PubsubMessage> batch) throws InterruptedException;

    /** How many messages, or groups of them, have yet to reach the load's subscriptions. */
    default long onTheWay() {
        return 0;
    }

    /** Runs one round of a consumer. Each consumer has a thread that repeats this. */
    default void consume(RecordingConsumer consumer) throws InterruptedException {
        consumer.consume(Duration.ofSeconds(1));
    }
}
