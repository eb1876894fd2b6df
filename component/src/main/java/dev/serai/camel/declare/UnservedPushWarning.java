package dev.serai.camel.declare;

import dev.serai.broker.Broker;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.camel.CamelContext;
import org.apache.camel.ExtendedStartupListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warns at the start about each push subscription of the topology file that no server is pushing. */
public record UnservedPushWarning(Broker broker, Set<String> subscriptions) implements ExtendedStartupListener {

    private static final Logger LOG = LoggerFactory.getLogger(UnservedPushWarning.class);

    /** A server that starts along with the context needs a moment to attach. */
    private static final long GRACE_SECONDS = 2;

    @Override
    public void onCamelContextStarted(CamelContext context, boolean alreadyStarted) {
        // Camel does not call the other method of a listener that is added to a running context.
        if (alreadyStarted) {
            onCamelContextFullyStarted(context, true);
        }
    }

    @Override
    public void onCamelContextFullyStarted(CamelContext context, boolean alreadyStarted) {
        if (!subscriptions.isEmpty()) {
            CompletableFuture.delayedExecutor(GRACE_SECONDS, TimeUnit.SECONDS)
                    .execute(() -> subscriptions.forEach(this::check));
        }
    }

    /** A remote broker reports no status, and does its own pushing. */
    private void check(String subscription) {
        var unused = broker.subscriptionStatus(subscription).thenAccept(status -> {
            if (status.subscribers() == 0) {
                LOG.warn(
                        "Nothing pushes the messages of {}, so they wait until they expire. Add serai-server to the"
                                + " classpath and set the pubsub component's listen option, or use serai run.",
                        subscription);
            }
        });
    }
}
