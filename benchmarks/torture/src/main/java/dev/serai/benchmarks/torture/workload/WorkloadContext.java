package dev.serai.benchmarks.torture.workload;

import static dev.serai.broker.BrokerException.await;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.load.RecordingPublisher;
import dev.serai.broker.Broker;
import dev.serai.camel.PubsubComponent;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.camel.CamelContext;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

/**
 * What a {@link Workload} works with.
 *
 * @param folder for files that must outlast the process
 * @param random seeded, for any thread
 */
public record WorkloadContext(
        Broker broker, History history, RecordingPublisher publisher, Path folder, Random random) {

    /** The options that a route's subscription starts from. */
    static final String ORDERED_WITH_QUICK_RETRIES =
            "messageOrderingEnabled=true&minimumBackoff=10ms&maximumBackoff=20ms&concurrentConsumers=3";

    private static final String PROJECT = "torture";

    /** Starts routes on the broker, where {@code pubsub:load} is the load's topic. */
    CamelContext startCamel(Map<String, Object> beans, LambdaRouteBuilder routes) {
        PubsubComponent component = new PubsubComponent();
        component.setBrokerInstance(broker);
        component.setProject(PROJECT);
        CamelContext camel = new DefaultCamelContext();
        camel.addComponent("pubsub", component);
        beans.forEach(camel.getRegistry()::bind);
        try {
            RouteBuilder.addRoutes(camel, routes);
        } catch (Exception e) {
            throw RuntimeCamelException.wrapRuntimeException(e);
        }
        camel.start();
        return camel;
    }

    /** Records a batch of the load, and publishes the messages that carry it to a route's topic. */
    void publish(List<PubsubMessage> batch, String topic, List<PubsubMessage> carriers) {
        publisher.announce(batch);
        var unused =
                publisher.recordOutcome(batch, broker.publish("projects/" + PROJECT + "/topics/" + topic, carriers));
    }

    long backlog(String subscription) {
        return await(broker.subscriptionStatus("projects/" + PROJECT + "/subscriptions/" + subscription))
                .backlogMessages();
    }

    boolean oneIn(int chances) {
        return random.nextInt(chances) == 0;
    }
}
