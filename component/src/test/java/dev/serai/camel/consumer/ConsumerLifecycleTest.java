package dev.serai.camel.consumer;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Delivery;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.Route;
import org.apache.camel.impl.engine.DefaultShutdownStrategy;
import org.apache.camel.spi.ShutdownAware;
import org.apache.camel.support.AsyncProcessorSupport;
import org.apache.camel.support.RoutePolicySupport;
import org.apache.camel.support.service.ServiceHelper;

/** Concurrency, flow control, suspension and stopping. */
class ConsumerLifecycleTest extends RouteTestSupport {

    private final List<AsyncCallback> callbacks = new CopyOnWriteArrayList<>();
    private final Processor goAsynchronous = new AsyncProcessorSupport() {
        @Override
        public boolean process(Exchange exchange, AsyncCallback callback) {
            callbacks.add(callback);
            return false;
        }
    };

    private Consumer consumer() {
        return camel.getRoute("billing").getConsumer();
    }

    private int started() {
        return ((ShutdownAware) consumer()).getPendingExchangesSize();
    }

    private long consumerThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.contains("(" + camel.getName() + ")") && name.contains("Pubsub[billing"))
                .count();
    }

    @BackendTest
    void routesNoMoreThanConcurrentConsumersEvenAsynchronously() throws Exception {
        start(r -> r.from(BILLING + "&concurrentConsumers=3").routeId("billing").process(goAsynchronous));
        publish(numbers(20));
        for (int done = 0; done < 17; done++) {
            int expected = done + 3;
            eventually(() -> callbacks.size() >= expected);
            assertThat(status("billing").backlogMessages()).isEqualTo(20 - done);
            assertThat(callbacks).hasSize(expected);
            assertThat(started()).isEqualTo(3);
            callbacks.get(done).done(false);
        }
    }

    @BackendTest
    void anAsyncConsumerTakesMessagesUpToItsFlowControl() throws Exception {
        start(r ->
                r.from(BILLING + "&asyncConsumer=true&maxOutstandingMessages=5").process(goAsynchronous));
        publish(numbers(20));
        eventually(() -> callbacks.size() >= 5);
        assertThat(status("billing").inFlight()).isEqualTo(5);

        callbacks.get(0).done(false);
        eventually(() -> callbacks.size() == 6);
    }

    @BackendTest
    void limitsTheBytesHeld() throws Exception {
        start(r ->
                r.from(BILLING + "&asyncConsumer=true&maxOutstandingBytes=2500").process(goAsynchronous));
        publish(Arrays.stream(numbers(10)).map(n -> n.repeat(1000)).toArray(String[]::new));
        eventually(() -> callbacks.size() >= 3);
        assertThat(status("billing").inFlight()).isEqualTo(3);
    }

    @BackendTest
    void keepsOneKeyInOrderAcrossEightConsumers() throws Exception {
        Random random = new Random(7);
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();
        start(r -> r.from(BILLING + "&messageOrderingEnabled=true&concurrentConsumers=8")
                .process(exchange -> {
                    most.accumulateAndGet(inside.incrementAndGet(), Math::max);
                    LockSupport.parkNanos(random.nextInt(2_000_000));
                    record.process(exchange);
                    inside.decrementAndGet();
                }));
        publish(Arrays.stream(numbers(100))
                .map(n -> message(n).setOrderingKey("key"))
                .toArray(PubsubMessage.Builder[]::new));
        awaitEmpty("billing");
        assertThat(bodiesSeen()).containsExactly(numbers(100));
        assertThat(most).hasValue(1);
    }

    @BackendTest
    void suspendingHandsBackWhatIsPrefetchedAndResumingGoesOn() throws Exception {
        start(r -> r.from(BILLING).routeId("billing").process(record).process(blockUntilReleased));
        publish(numbers(10));
        eventually(() -> seen.size() == 1);

        ServiceHelper.suspendService(consumer());
        awaitInFlight(1);
        release.countDown();
        eventually(() -> status("billing").backlogMessages() == 9);
        assertThat(status("billing").inFlight()).isZero();
        assertThat(seen).hasSize(1);

        ServiceHelper.resumeService(consumer());
        awaitEmpty("billing");
        assertThat(attemptsSeen()).hasSize(10).containsOnly(1);
    }

    @BackendTest
    void suspendsAndResumesWithItsContext() throws Exception {
        start(r -> r.from(BILLING).process(record));
        camel.suspend();
        publish("order");
        assertThat(status("billing").inFlight()).isZero();
        camel.resume();
        assertThat(body(next())).isEqualTo("order");
    }

    @BackendTest
    void aGracefulStopFinishesWhatStartedAndHandsBackTheRest() throws Exception {
        start(r -> r.from(BILLING).routeId("billing").process(record).process(blockUntilReleased));
        publish(numbers(10));
        next();
        assertThat(started()).isEqualTo(1);

        CompletableFuture<Void> stopped = CompletableFuture.runAsync(camel::stop);
        awaitInFlight(1);
        // Far past the deadline: the lease is still extended while the stop waits.
        advanceClock(Duration.ofMinutes(1));
        assertThat(status("billing").inFlight()).isEqualTo(1);
        release.countDown();
        stopped.get();

        assertThat(seen).isEmpty();
        assertThat(status("billing").backlogMessages()).isEqualTo(9);
        assertThat(take("billing", 9)).extracting(Delivery::attempt).containsOnly(1);
    }

    @BackendTest
    void stoppingTheConsumerItselfWaitsForItsExchangeWithoutInterrupting() throws Exception {
        start(r -> r.from(BILLING).routeId("billing").process(record).process(blockUntilReleased));
        publish("first", "second");
        next();
        CompletableFuture<Void> stopped = CompletableFuture.runAsync(consumer()::stop);
        awaitInFlight(1);
        release.countDown();
        stopped.get();
        assertThat(status("billing").backlogMessages()).isEqualTo(1);
    }

    @BackendTest
    void aRouteMayStopItsOwnConsumer() throws Exception {
        start(r -> r.from(BILLING)
                .routeId("billing")
                .routePolicy(new RoutePolicySupport() {
                    @Override
                    public void onExchangeDone(Route route, Exchange exchange) {
                        route.getConsumer().stop();
                    }
                })
                .process(record));
        publish("first", "second");
        eventually(() -> ServiceHelper.isStopped(consumer()) && consumerThreads() == 0);
        assertThat(status("billing").backlogMessages()).isEqualTo(1);
    }

    @BackendTest
    void aForcedStopAcksNothingAndChargesNothingToWhatWasPrefetched() throws Exception {
        start(r -> r.from(BILLING).routeId("billing").process(record).process(blockUntilReleased));
        publish(numbers(5));
        String running = body(next());

        camel.getRouteController().stopRoute("billing", 50, TimeUnit.MILLISECONDS);
        eventually(() -> consumerThreads() == 0);

        assertThat(take("billing", 5))
                .filteredOn(
                        delivery -> !delivery.message().getData().toStringUtf8().equals(running))
                .extracting(Delivery::attempt)
                .containsExactly(1, 1, 1, 1);
    }

    @BackendTest
    void aForcedStopHandsAnUnfinishedMessageToAnotherConsumerAtNoCost() throws Exception {
        start(r -> r.from(BILLING).routeId("billing").process(goAsynchronous));
        publish("order");
        eventually(() -> callbacks.size() == 1);
        start(r -> r.from(BILLING).process(record));
        camel.getRouteController().stopRoute("billing", 50, TimeUnit.MILLISECONDS);

        eventually(() -> {
            advanceClock(Duration.ofSeconds(1));
            return !seen.isEmpty();
        });
        assertThat(attempt(next())).isOne();
    }

    @BackendTest
    void anExchangeThatShutdownRejectsAtOnceUsesNoAttempt() throws Exception {
        AtomicBoolean forcing = new AtomicBoolean();
        AtomicInteger rejections = new AtomicInteger();
        camel.setShutdownStrategy(new DefaultShutdownStrategy(camel) {
            @Override
            public boolean isForceShutdown() {
                return forcing.get() && rejections.incrementAndGet() > 0;
            }
        });
        start(r -> r.from(BILLING).routeId("billing").process(record));
        forcing.set(true);
        publish("order");
        eventually(() -> rejections.get() > 4);
        consumer().stop();
        // A message that was handed back several times has to wait.
        advanceClock(Duration.ofMinutes(1));

        assertThat(seen).isEmpty();
        assertThat(take("billing", 1).get(0).attempt()).isEqualTo(1);
    }

    @BackendTest
    void startsAndStopsOverAndOverWithoutLeakingOrTakingMessages() throws Exception {
        start(r -> r.from(BILLING + "&concurrentConsumers=2&deadLetterUri=log:dead")
                .routeId("billing")
                .process(record));
        assertThat(consumerThreads()).isEqualTo(3);

        for (int i = 0; i < 25; i++) {
            camel.getRouteController().stopRoute("billing");
            camel.getRouteController().startRoute("billing");
        }
        camel.getRouteController().stopRoute("billing");
        publish("order");

        assertThat(consumerThreads()).isZero();
        assertThat(status("billing").subscribers()).isZero();
        assertThat(status("billing").inFlight()).isZero();
        assertThat(seen).isEmpty();
    }

    @BackendTest
    void takesNothingWhileTheContextMayStillFailToStart() throws Exception {
        subscribe("billing", "orders");
        publish("order");
        refusal(() -> start(r -> {
            r.from(BILLING).process(record).to("direct:later");
            r.from("direct:later")
                    .routePolicy(new RoutePolicySupport() {
                        @Override
                        public void onStart(Route route) {
                            eventually(() -> status("billing").inFlight() == 1);
                            throw new IllegalStateException("The port is taken");
                        }
                    })
                    .log("order");
        }));
        assertThat(seen).isEmpty();
        assertThat(take("billing", 1).get(0).attempt()).isEqualTo(1);
    }

    @BackendTest
    void anInterruptLeftByOneExchangeDoesNotFailTheNext() throws Exception {
        start(r -> r.from(BILLING).process(exchange -> {
            exchange.getMessage().setBody(String.valueOf(Thread.currentThread().isInterrupted()));
            record.process(exchange);
            Thread.currentThread().interrupt();
        }));
        publish("first", "second");
        awaitEmpty("billing");
        assertThat(bodiesSeen()).containsExactly("false", "false");
    }

    @BackendTest
    void reportsADeletedSubscriptionToTheRouteAndReadsItAgainOnceItIsBack() throws Exception {
        List<String> faults = new CopyOnWriteArrayList<>();
        start(r -> {
            r.onException(Exception.class)
                    .handled(true)
                    .process(exchange -> faults.add(exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Exception.class)
                            .getMessage()));
            r.from(BILLING + "&bridgeErrorHandler=true").process(record);
        });
        await(broker.deleteSubscription(subscription("billing")));
        eventually(() -> !faults.isEmpty());
        // On a remote broker, the deletion may get there before the stream does.
        assertThat(faults)
                .singleElement()
                .asString()
                .contains(subscription("billing"))
                .containsAnyOf("was deleted", "There is no subscription");

        subscribe("billing", "orders");
        publish("order");
        assertThat(body(next())).isEqualTo("order");
    }
}
