package dev.serai.benchmarks.peers;

import static com.google.common.base.Preconditions.checkState;
import static dev.serai.broker.BrokerException.await;

import dev.serai.benchmarks.DeliveryChecker;
import dev.serai.benchmarks.Pipeline;
import dev.serai.broker.Broker;
import dev.serai.camel.PubsubComponent;
import dev.serai.camel.PubsubConstants;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Times one transacted consumer while it moves a backlog to another topic. So each message is consumed once and
 * published once in the time that counts, as in the bulk workload.
 */
final class TransactedRoute {
    private static final String OUTPUT = "pubsub:checked";
    private static final long POLL_MILLIS = 5;
    private static final long LONGEST_RUN_MINUTES = 5;

    private TransactedRoute() {}

    /**
     * Runs one trial.
     *
     * @param keys the number of ordering keys; with none, the whole output must be in the order of the input
     * @param seconds for how long the backlog is filled
     */
    static Trial.Outcome run(Path data, int keys, double seconds) throws Exception {
        String input = "pubsub:stage?topic=orders&transacted=true" + (keys > 0 ? "&messageOrderingEnabled=true" : "");
        PubsubComponent pubsub = Pipeline.pubsub(data);
        DeliveryChecker checker = new DeliveryChecker();
        checker.requireOrder(number -> number - Math.max(1, keys));
        double rate;
        int sent;
        try (Pipeline pipeline = new Pipeline(pubsub, "pubsub:orders", routes -> {
            routes.from(input).routeId("stage").autoStartup(false).to(OUTPUT);
            routes.from("pubsub:billing?topic=checked").autoStartup(false).process(checker);
        })) {
            if (keys > 0) {
                pipeline.customize(
                        (message, n) -> message.setHeader(PubsubConstants.ORDERING_KEY, "customer-" + n % keys));
            }
            long filling = System.nanoTime();
            pipeline.sendWhile(number -> System.nanoTime() - filling < seconds * 1e9, Pipeline.BULK_IN_FLIGHT);
            sent = pipeline.sent();

            long start = System.nanoTime();
            pipeline.context().getRouteController().startRoute("stage");
            awaitEmpty(pubsub.activeBroker(), "projects/" + pubsub.activeProject() + "/subscriptions/stage");
            rate = sent * 1e9 / (System.nanoTime() - start);

            pipeline.consume();
            checker.await(sent);
        }
        // Once more, for a duplicate that came after the last message.
        checker.await(sent);
        return new Trial.Outcome(Map.of(Metric.RATE, rate), "from " + input + "; to " + OUTPUT + "; " + Trial.DEFAULTS);
    }

    /** A status is answered only after the write of all that came before it, so the last commit is durable by then. */
    private static void awaitEmpty(Broker broker, String subscription) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(LONGEST_RUN_MINUTES);
        while (await(broker.subscriptionStatus(subscription)).backlogMessages() > 0) {
            checkState(deadline - System.nanoTime() > 0, "The transacted route did not empty its backlog");
            Thread.sleep(POLL_MILLIS);
        }
    }
}
