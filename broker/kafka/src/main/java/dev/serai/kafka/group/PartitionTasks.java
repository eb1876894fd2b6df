package dev.serai.kafka.group;

import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.spi.SubscriptionHost;
import dev.serai.kafka.client.KafkaFailures;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;

/** Runs the follow-up work of one owned partition on the delivery thread until it is closed, and logs its problems. */
final class PartitionTasks {

    /** For all partitions together, since an outage of Kafka fails every one of them. */
    private static final Logger RETRIES = SummarizingLogger.of(PartitionTasks.class);

    private static final String WARNING = "In {}, at {}, {}";

    private final SubscriptionHost host;
    private final TopicPartition partition;
    private final Logger log = SummarizingLogger.of(PartitionTasks.class);
    private boolean closed;

    PartitionTasks(SubscriptionHost host, TopicPartition partition) {
        this.host = host;
        this.partition = partition;
    }

    /** Safe from any thread. */
    void submit(Runnable task) {
        host.submit(() -> {
            if (!closed) {
                task.run();
            }
        });
    }

    /** Safe from any thread. A second later, it warns of a failure and runs the retry. */
    void retryLater(String problem, Throwable failure, Runnable retry) {
        CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, this::submit).execute(() -> {
            warnOfRetry(problem + " " + KafkaFailures.of(failure).getMessage());
            retry.run();
        });
    }

    /** Warns of a failure of something that will be tried again. */
    void warnOfRetry(String problem) {
        RETRIES.warn(WARNING, host.settings().getName(), partition, problem);
    }

    /** Warns of something that is final, such as a loss. Safe from any thread. */
    void warn(String problem) {
        log.warn(WARNING, host.settings().getName(), partition, problem);
    }

    void close() {
        closed = true;
    }
}
