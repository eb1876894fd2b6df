package dev.serai.benchmarks.overload.app;

import dev.serai.benchmarks.ChildJvms;
import dev.serai.benchmarks.cluster.KafkaCluster;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** What a backend needs beside the app. For Kafka that is one broker, which all runs share because it is slow to start. */
public final class Storage implements AutoCloseable {
    private final Backend backend;
    private final ChildJvms children = new ChildJvms();
    private final @Nullable KafkaCluster kafka;
    private int namespaces;

    public Storage(Backend backend) throws IOException, InterruptedException {
        this.backend = backend;
        // Kafka's own compiling would take one of two cores for minutes.
        kafka = backend == Backend.KAFKA
                ? new KafkaCluster(
                        children, 1, id -> List.of("-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=240m"))
                : null;
    }

    public Backend backend() {
        return backend;
    }

    /** The URI of a broker with nothing in it, for a new app. What earlier apps left in Kafka is deleted. */
    public String emptyBroker() throws InterruptedException, ExecutionException {
        if (kafka == null) {
            return "file:" + Backend.DATA;
        }
        kafka.deleteTopics();
        return "kafka://" + kafka.servers() + "?namespace=run" + ++namespaces;
    }

    @Override
    public void close() {
        children.close();
    }
}
