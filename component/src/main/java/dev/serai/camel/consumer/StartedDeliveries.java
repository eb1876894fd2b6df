package dev.serai.camel.consumer;

import com.google.common.collect.MapMaker;
import dev.serai.broker.Delivery;
import dev.serai.camel.ack.StepTracker;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The deliveries that a {@link SubscriptionReader} has started and that may be unsettled, so that a stop can hand them
 * back. If they stayed leased, the broker would take the stop for a crash, and suspect them of causing it.
 */
final class StartedDeliveries {

    private final Map<Thread, List<Delivery>> beingHandled = new ConcurrentHashMap<>();

    /**
     * Deliveries whose exchanges go on without a reader's thread. The set is weak, because nothing reports when their
     * leases end. Releasing one that is settled has no effect.
     */
    private final Set<Delivery> leftRunning =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    /** The calling thread begins to handle these. */
    void begin(List<Delivery> deliveries) {
        beingHandled.put(Thread.currentThread(), deliveries);
    }

    /** The calling thread has stopped handling its deliveries. */
    void end(boolean settled) {
        if (!settled) {
            leftRunning.addAll(beingHandled.getOrDefault(Thread.currentThread(), List.of()));
        }
        beingHandled.remove(Thread.currentThread());
    }

    /** Releases them all, unless a route has caused the stop by exiting the JVM, which is a crash like any other. */
    void handBack() {
        // A route that stops its own consumer goes on to settle its message.
        beingHandled.remove(Thread.currentThread());
        if ((beingHandled.isEmpty() && leftRunning.isEmpty())
                || Thread.getAllStackTraces().values().stream().anyMatch(StartedDeliveries::isExitFromRoute)) {
            return;
        }
        beingHandled.values().forEach(deliveries -> deliveries.forEach(Delivery::release));
        leftRunning.forEach(Delivery::release);
    }

    private static boolean isExitFromRoute(StackTraceElement[] stack) {
        return Arrays.stream(stack)
                .dropWhile(frame -> !(frame.getClassName().equals(Runtime.class.getName())
                        && frame.getMethodName().equals("exit")))
                .anyMatch(frame -> frame.getClassName().startsWith(StepTracker.class.getPackageName()));
    }
}
