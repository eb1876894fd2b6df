package dev.serai.benchmarks.overload.load;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Messages;
import dev.serai.benchmarks.overload.client.Receipts;
import dev.serai.benchmarks.overload.client.TopicClient;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A subscription with a filter that passes 1% and no consumer, beside one that acks everything. */
final class SparseBacklog implements Load {
    private static final int LENGTH = 1000;

    /** What the data directory may keep beside three times the backlog. */
    private static final long FIXED_BYTES = 32_000_000;

    private static final Duration SHRINK_TIMEOUT = Duration.ofMinutes(1);

    private final Clients clients;
    private final Size size;
    private final TopicClient topic;
    private @Nullable Receipts rare;

    SparseBacklog(Clients clients, Size size) {
        this.clients = clients;
        this.size = size;
        topic = clients.topic("sparse", Messages.ofLength(LENGTH));
    }

    @Override
    public void prepare() throws Exception {
        topic.create();
        rare = topic.subscribeToRare("sparse-rare");
    }

    @Override
    public void run() throws Exception {
        Receipts all = topic.subscribe("sparse-all");
        clients.consume(all);
        topic.publish(size.messages());
        all.awaitAll();
    }

    @Override
    public List<PerformanceTarget> measure(AppProcess app) throws InterruptedException {
        long limit = 3L * (size.messages() / 100) * LENGTH + FIXED_BYTES;
        Stopwatch waited = Stopwatch.createStarted();
        long bytes = app.dataBytes();
        while (bytes > limit && waited.elapsed().compareTo(SHRINK_TIMEOUT) < 0) {
            Thread.sleep(500);
            bytes = app.dataBytes();
        }
        return List.of(PerformanceTarget.atMost("MB on disk", bytes / 1e6, limit / 1e6));
    }

    @Override
    public void drain() {
        clients.consume(requireNonNull(rare));
    }
}
