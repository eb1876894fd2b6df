package dev.serai.benchmarks.overload.load;

import com.google.common.math.Quantiles;
import com.google.common.primitives.Longs;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Connection;
import dev.serai.benchmarks.overload.client.Parallel;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/** Cycles of creating and deleting a topic and a subscription, each with a new name. Several may run at once. */
final class CreateAndDelete implements Load {
    private final Connection connection;
    private final int cycles;
    private final int atOnce;

    /** How many cycles at the start and at the end are compared. */
    private final int compared;

    private List<Long> nanos = List.of();

    CreateAndDelete(Clients clients, Size size) {
        connection = clients.connect();
        cycles = size.count();
        atOnce = size.messages();
        compared = Math.max(1, Math.min(500, cycles / 10));
    }

    /** Warms the app up, since slow first cycles would hide a growing cost. */
    @Override
    public void prepare() throws Exception {
        timeCycles("warm-up-", 2 * compared);
    }

    @Override
    public void run() throws Exception {
        nanos = timeCycles("cycle-", cycles);
    }

    @Override
    public List<PerformanceTarget> measure(AppProcess app) {
        double first = Quantiles.median().compute(nanos.subList(0, compared));
        double last = Quantiles.median().compute(nanos.subList(cycles - compared, cycles));
        return List.of(PerformanceTarget.atMost("times the cost of the first " + compared, last / first, 1.5));
    }

    /** Returns how long each cycle took, in the order of their starts. */
    @CanIgnoreReturnValue
    private List<Long> timeCycles(String prefix, int count) throws InterruptedException, ExecutionException {
        long[] took = new long[count];
        AtomicInteger next = new AtomicInteger();
        Parallel.run(atOnce, thread -> {
            for (int i = next.getAndIncrement(); i < count; i = next.getAndIncrement()) {
                long start = System.nanoTime();
                cycle(prefix + i);
                took[i] = System.nanoTime() - start;
            }
        });
        return Longs.asList(took);
    }

    private void cycle(String id) throws InterruptedException {
        String topic = Clients.PROJECT + "/topics/" + id;
        String subscription = Clients.PROJECT + "/subscriptions/" + id;
        connection.call(
                PublisherGrpc.getCreateTopicMethod(),
                Topic.newBuilder().setName(topic).build());
        connection.call(
                SubscriberGrpc.getCreateSubscriptionMethod(),
                Subscription.newBuilder().setName(subscription).setTopic(topic).build());
        connection.delete(subscription, topic);
    }
}
