package dev.serai.benchmarks.torture.workload;

import static dev.serai.benchmarks.torture.workload.WorkloadContext.ORDERED_WITH_QUICK_RETRIES;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.torture.history.Event;
import java.net.ConnectException;
import java.util.List;
import java.util.Map;

/**
 * Takes the load through a route with {@code pauseOn}, whose service has one outage in each process. A message that
 * became a dead letter would never reach the load's topic, so the checker would report it as lost.
 */
public final class OutageWorkload implements Workload {

    /** Stands in the history for each outage. */
    public static final Event OUTAGE = new Event.Note("the service goes down");

    /** Several times as long as five attempts take. */
    private static final long OUTAGE_MILLIS = 600;

    private final WorkloadContext context;
    private int callsUntilOutage;
    private long upAtMillis = Long.MIN_VALUE;

    OutageWorkload(WorkloadContext context, boolean pauses) {
        this.context = context;
        callsUntilOutage = 1 + context.random().nextInt(400);
        String options = ORDERED_WITH_QUICK_RETRIES + "&transacted=true&maxDeliveryAttempts=5"
                + (pauses ? "&pauseOn=java.net.ConnectException" : "");
        context.startCamel(Map.of(), routes -> routes.from("pubsub:calling?topic=calls&" + options)
                // So many stack traces would slow the attempts down.
                .errorHandler(routes.noErrorHandler())
                .process(exchange -> callService())
                .to("pubsub:load"));
    }

    @Override
    public void publish(List<PubsubMessage> batch) {
        context.publish(batch, "calls", batch);
    }

    @Override
    public long onTheWay() {
        return context.backlog("calling");
    }

    private synchronized void callService() throws ConnectException {
        long now = context.broker().clock().elapsedMillis();
        if (--callsUntilOutage == 0) {
            context.history().add(OUTAGE);
            upAtMillis = now + OUTAGE_MILLIS;
        }
        if (now < upAtMillis) {
            throw new ConnectException("The service is down.");
        }
    }
}
