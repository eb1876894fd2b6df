package dev.serai.camel;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.camel.ack.AckPolicy;
import dev.serai.camel.ack.Refusal;
import dev.serai.camel.ack.RouteSurvey;
import dev.serai.camel.ack.Settlement;
import dev.serai.camel.ack.StepTracker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.Route;
import org.apache.camel.ShutdownRunningTask;
import org.apache.camel.Suspendable;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.spi.ShutdownAware;
import org.apache.camel.support.DefaultConsumer;
import org.jspecify.annotations.Nullable;

/** Routes a subscription's messages: an exchange that succeeds is acked, and any other is delivered again. */
final class PubsubConsumer extends DefaultConsumer implements Suspendable, ShutdownAware {

    private static final long LEASE_CHECK_MILLIS = 100;
    private static final int LONGEST_ACK_DEADLINE_SECONDS = 600;

    private final PubsubEndpoint endpoint;
    private final PubsubConfiguration options;
    private final ConsumerSettings settings;
    private final Deduplicator deduplicator;

    private volatile @Nullable Receiver receiver;
    private volatile @Nullable DeadLetterDrain drain;

    PubsubConsumer(PubsubEndpoint endpoint, Processor processor, ConsumerSettings settings) {
        super(endpoint, processor);
        this.endpoint = endpoint;
        this.options = endpoint.getConfiguration();
        this.settings = settings;
        this.deduplicator = new Deduplicator(endpoint, settings);
    }

    @Override
    protected void doStart() throws Exception {
        checkRoutes();
        BackendChecks.check(endpoint);
        super.doStart();
        StepTracker.activate(endpoint.getCamelContext());
        String subscription = endpoint.subscriptionName();
        // There is a registry only where the application has camel-health, which the check needs.
        if (getHealthCheck() == null
                && endpoint.getComponent().isHealthCheckConsumerEnabled()
                && HealthCheckRegistry.get(endpoint.getCamelContext()) != null) {
            setHealthCheck(PubsubHealthCheck.ofConsumer(endpoint, getRouteId(), this::fault));
        }
        String deadLetterUri = options.getDeadLetterUri();
        if (deadLetterUri != null) {
            DeadLetterDrain started = new DeadLetterDrain(endpoint, deadLetterUri, getExceptionHandler());
            drain = started;
            started.start();
        }

        Batching batching = new Batching(Math.max(1, options.getBatchSize()), options.getBatchTimeout());
        Receiver started =
                new Receiver(endpoint, subscription, settings.subscriberOptions(), batching, getExceptionHandler());
        String owner = getRouteId() != null ? "Route " + getRouteId() : "The consumer of " + endpoint;
        AckPolicy policy = settings.ackPolicy(owner, started::causedByStop);
        Duration longestLease = settings.subscriberOptions()
                .maxAckExtensionPeriod()
                .plusSeconds(BrokerException.awaitIfPermitted(endpoint.broker().getSubscription(subscription))
                        .map(Subscription::getAckDeadlineSeconds)
                        .orElse(LONGEST_ACK_DEADLINE_SECONDS));
        receiver = started;
        started.start(options.getConcurrentConsumers(), deliveries -> route(deliveries, policy, started, longestLease));
    }

    @Override
    protected void doSuspend() {
        receivers().forEach(each -> each.setPaused(true));
    }

    @Override
    protected void doResume() {
        receivers().forEach(each -> each.setPaused(false));
    }

    @Override
    protected void doStop() throws Exception {
        doSuspend();
        Receiver main = receiver;
        if (main != null) {
            main.stop();
        }
        DeadLetterDrain current = drain;
        if (current != null) {
            current.stop();
        }
        receiver = null;
        drain = null;
        super.doStop();
    }

    /** Nothing in memory depends on this consumer, so it can be the first to stop taking messages. */
    @Override
    public boolean deferShutdown(ShutdownRunningTask shutdownRunningTask) {
        return false;
    }

    /** The messages that have started, and never the backlog, which is safe where it is. */
    @Override
    public int getPendingExchangesSize() {
        return receivers().stream().mapToInt(Receiver::unsettled).sum();
    }

    @Override
    public void prepareShutdown(boolean suspendOnly, boolean forced) {}

    @Override
    public String toString() {
        return "Consumer[" + endpoint + "]";
    }

    /** Refuses a route that is being added, if this consumer's messages could not be followed through it. */
    void routeAdded(Route added) {
        if (isRunAllowed()) {
            refuse(survey().refusalThrough(added.getRouteId()));
        }
    }

    private void checkRoutes() {
        RouteSurvey survey = survey();
        refuse(survey.refusal());
        Optional<String> control = getRouteId() == null ? Optional.empty() : survey.consumerControl(getRouteId());
        if (control.isPresent()) {
            throw new IllegalArgumentException(control.get() + "() would have no effect on " + endpoint
                    + ". Take it out. A subscription keeps its own position, and suspending the route pauses it.");
        }
    }

    private RouteSurvey survey() {
        RouteSurvey survey = new RouteSurvey(endpoint.getCamelContext());
        if (!settings.isManual() && getRouteId() != null) {
            survey.followRoute(getRouteId());
        }
        String deadLetterUri = options.getDeadLetterUri();
        if (deadLetterUri != null) {
            survey.follow(deadLetterUri);
        }
        return survey;
    }

    private void refuse(Optional<Refusal> found) {
        if (found.isPresent()) {
            throw new IllegalArgumentException(found.get().message("from " + endpoint));
        }
    }

    private boolean route(List<Delivery> received, AckPolicy policy, Receiver from, Duration longestLease)
            throws InterruptedException {
        List<Delivery> deliveries = deduplicator.admit(received, policy);
        if (deliveries.isEmpty()) {
            return true;
        }
        Exchange exchange = createExchange(false);
        Settlement settlement = Settlement.attach(exchange, policy, deliveries, fill(exchange, deliveries));
        CountDownLatch routed = new CountDownLatch(1);
        try {
            getAsyncProcessor().process(exchange, doneSync -> {
                try {
                    settlement.routed(exchange);
                    releaseExchange(exchange, false);
                } finally {
                    routed.countDown();
                }
            });
        } catch (RuntimeException | Error e) {
            settlement.fail(e);
            throw e;
        }
        if (routed.getCount() > 0 && !options.isAsyncConsumer()) {
            awaitRouted(routed, settlement, from, longestLease);
        }
        return settlement.isSettled() && !settings.isManual();
    }

    /** Gives the exchange its message, and returns the items if that is a batch. */
    private @Nullable List<Exchange> fill(Exchange exchange, List<Delivery> deliveries) {
        if (options.getBatchSize() == 0) {
            settings.fill(exchange, deliveries.get(0));
            return null;
        }
        List<Exchange> items = new ArrayList<>(deliveries.size());
        for (Delivery delivery : deliveries) {
            Exchange item = settings.fill(endpoint.createExchange(), delivery);
            item.getExchangeExtension().setFromRouteId(getRouteId());
            items.add(item);
        }
        // The route may sort or trim its list; ours stays in step with the deliveries.
        exchange.getIn().setBody(new ArrayList<>(items));
        return items;
    }

    /** Waits for an asynchronous route, but not past the lease: one that never calls back must not hold the thread. */
    private void awaitRouted(CountDownLatch routed, Settlement settlement, Receiver from, Duration longestLease)
            throws InterruptedException {
        long start = System.nanoTime();
        while (!routed.await(LEASE_CHECK_MILLIS, TimeUnit.MILLISECONDS)) {
            boolean lapsed = !settings.isManual() && from.unsettled() == 0 && !settlement.isSettled();
            if (lapsed
                    || settlement.isSettled()
                    || Duration.ofNanos(System.nanoTime() - start).compareTo(longestLease) > 0) {
                return;
            }
        }
    }

    private @Nullable RuntimeException fault() {
        for (Receiver each : receivers()) {
            RuntimeException fault = each.fault();
            if (fault != null) {
                return fault;
            }
        }
        return null;
    }

    private List<Receiver> receivers() {
        List<Receiver> all = new ArrayList<>(2);
        Receiver main = receiver;
        if (main != null) {
            all.add(main);
        }
        DeadLetterDrain current = drain;
        if (current != null) {
            all.add(current.receiver());
        }
        return all;
    }
}
