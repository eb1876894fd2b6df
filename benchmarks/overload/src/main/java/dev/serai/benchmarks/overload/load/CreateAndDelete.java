package dev.serai.benchmarks.overload.load;

import com.google.common.math.Quantiles;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.overload.app.AppProcess;
import dev.serai.benchmarks.overload.client.Clients;
import dev.serai.benchmarks.overload.client.Connection;
import java.util.ArrayList;
import java.util.List;

/** Cycles of creating and deleting a topic and a subscription, each with a new name. */
final class CreateAndDelete implements Load {
    private final Connection connection;
    private final int cycles;

    /** How many cycles at the start and at the end are compared. */
    private final int compared;

    private final List<Long> nanos = new ArrayList<>();

    CreateAndDelete(Clients clients, Size size) {
        connection = clients.connect();
        cycles = size.count();
        compared = Math.max(1, Math.min(500, cycles / 4));
    }

    /** Warms the app up, since slow first cycles would hide a growing cost. */
    @Override
    public void prepare() throws Exception {
        for (int i = 0; i < 2 * compared; i++) {
            cycle("warm-up-" + i);
        }
    }

    @Override
    public void run() throws Exception {
        for (int i = 0; i < cycles; i++) {
            long start = System.nanoTime();
            cycle("cycle-" + i);
            nanos.add(System.nanoTime() - start);
        }
    }

    @Override
    public List<PerformanceTarget> measure(AppProcess app) {
        double first = Quantiles.median().compute(nanos.subList(0, compared));
        double last = Quantiles.median().compute(nanos.subList(cycles - compared, cycles));
        return List.of(PerformanceTarget.atMost("times the cost of the first " + compared, last / first, 1.5));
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
