package dev.serai.testkit;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import dev.serai.broker.BrokerException;
import dev.serai.broker.spi.Crashable;
import org.apache.camel.Exchange;
import org.apache.camel.SafeCopyProperty;
import org.jspecify.annotations.Nullable;

/** The crashes of one test: it makes them, and knows which exchanges were running at one. Any thread may call it. */
final class Crashes {

    /** Whether a crash has ended the exchanges that began since the one before. Their copies share it. */
    private static final class Period implements SafeCopyProperty {
        volatile boolean crashed;

        @Override
        public SafeCopyProperty safeCopy() {
            return this;
        }
    }

    /** It names an exchange's {@link Period}. Neither a route nor a test sees this kind of property, or can remove it. */
    private static final String PERIOD = "SeraiTestPeriod";

    private final Crashable broker;
    private final DeliveryScheduler scheduler;
    private final Multiset<String> plannedAfterSteps = ConcurrentHashMultiset.create();

    private volatile Period period = new Period();

    Crashes(Crashable broker, DeliveryScheduler scheduler) {
        this.broker = broker;
        this.scheduler = scheduler;
    }

    /** The scheduler's monitor keeps the exchanges that this fails from nacking before their deliveries are void. */
    void crash() {
        synchronized (scheduler) {
            period.crashed = true;
            BrokerException.await(broker.crash());
            period = new Period();
            scheduler.forgetDeliveries();
        }
    }

    void planAfter(String stepId) {
        plannedAfterSteps.add(stepId);
    }

    void stepBegins(Exchange exchange) {
        if (periodOf(exchange) == null) {
            exchange.getExchangeExtension().setSafeCopyProperty(PERIOD, period);
        }
    }

    void stepEnded(@Nullable String stepId, Exchange exchange) {
        if (stepId != null && !interrupted(exchange) && plannedAfterSteps.remove(stepId)) {
            crash();
        }
    }

    /** Whether the exchange was running at a crash. */
    static boolean interrupted(Exchange exchange) {
        Period own = periodOf(exchange);
        return own != null && own.crashed;
    }

    private static @Nullable Period periodOf(Exchange exchange) {
        return exchange.getExchangeExtension().getSafeCopyProperty(PERIOD, Period.class);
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
