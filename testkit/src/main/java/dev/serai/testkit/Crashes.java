package dev.serai.testkit;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.embedded.Crashable;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/** The crashes of one test: it makes them, and knows which exchanges were running at one. Any thread may call it. */
final class Crashes {

    /** The exchange property that holds {@link #crashed} as it was at the exchange's first step. Copies inherit it. */
    private static final String CRASHED = "SeraiTestCrashed";

    private final Crashable broker;
    private final DeliveryScheduler scheduler;
    private final Multiset<String> plannedAfterSteps = ConcurrentHashMultiset.create();

    /** The next crash sets it, and replaces it. */
    private volatile AtomicBoolean crashed = new AtomicBoolean();

    Crashes(Crashable broker, DeliveryScheduler scheduler) {
        this.broker = broker;
        this.scheduler = scheduler;
    }

    /** The scheduler's monitor keeps the exchanges that this fails from nacking before their deliveries are void. */
    void crash() {
        synchronized (scheduler) {
            crashed.set(true);
            BrokerException.await(broker.crash());
            crashed = new AtomicBoolean();
            scheduler.forgetDeliveries();
        }
    }

    void planAfter(String stepId) {
        plannedAfterSteps.add(stepId);
    }

    void stepBegins(Exchange exchange) {
        if (exchange.getProperty(CRASHED) == null) {
            exchange.setProperty(CRASHED, crashed);
        }
    }

    void stepEnded(@Nullable String stepId, Exchange exchange) {
        if (stepId != null && !interrupted(exchange) && plannedAfterSteps.remove(stepId)) {
            crash();
        }
    }

    /** Whether the exchange was running at a crash. */
    static boolean interrupted(Exchange exchange) {
        return exchange.getProperty(CRASHED) instanceof AtomicBoolean flag && flag.get();
    }

    /** A test whose crash never came would pass without having proved anything. */
    void checkNonePlanned() {
        if (!plannedAfterSteps.isEmpty()) {
            throw new AssertionError("The test asked for a crash after the step '"
                    + String.join("' and '", plannedAfterSteps.elementSet())
                    + "', but no exchange finished a step with that id afterwards.");
        }
    }
}
