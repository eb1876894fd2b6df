package dev.serai.kafka.group;

import dev.serai.broker.internal.text.LogThrottle;
import dev.serai.broker.spi.SubscriptionHost;
import dev.serai.kafka.client.KafkaFailures;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the follow-up work of one owned partition on the delivery thread until it is closed, and logs its problems. */
final class PartitionTasks {

    private static final Logger LOG = LoggerFactory.getLogger(PartitionTasks.class);

    private final SubscriptionHost host;
    private final TopicPartition partition;
    private final LogThrottle warnings = new LogThrottle(Duration.ofMinutes(1));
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
            warn(problem + " " + KafkaFailures.of(failure).getMessage());
            retry.run();
        });
    }

    /** Warns at most once a minute. */
    void warn(String problem) {
        if (warnings.allows(host.now())) {
            warnNow(problem);
        }
    }

    /** Safe from any thread. */
    void warnNow(String problem) {
        LOG.warn("In {}, at {}, {}", host.settings().getName(), partition, problem);
    }

    void close() {
        closed = true;
    }
}
