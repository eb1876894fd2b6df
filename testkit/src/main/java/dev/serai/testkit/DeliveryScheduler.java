package dev.serai.testkit;

import static dev.serai.broker.BrokerException.await;

import dev.serai.broker.Broker;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.time.ClockReading;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides when the subscribers of one test's broker get messages, and knows when the routes are idle. Every delivery
 * starts and ends under this object's monitor, so nothing changes while {@link #awaitIdle} holds it and looks.
 */
final class DeliveryScheduler {

    /** Camel sends no signal when its last exchange ends. */
    private static final long POLL_MILLIS = 1;

    private final Broker broker;
    private final SteppedClock clock;
    private final Duration timeout;
    private final Supplier<Stream<String>> camelWork;
    private final List<ScheduledSubscriber> subscribers = new ArrayList<>();

    private @Nullable ChaosRandom chaos;
    private boolean finished;

    /** Takes a source of descriptions of busy exchanges and outboxes, and the random choices of chaos, if any. */
    DeliveryScheduler(
            Broker broker,
            SteppedClock clock,
            Duration timeout,
            Supplier<Stream<String>> camelWork,
            @Nullable ChaosRandom chaos) {
        this.broker = broker;
        this.clock = clock;
        this.timeout = timeout;
        this.camelWork = camelWork;
        this.chaos = chaos;
    }

    synchronized void add(ScheduledSubscriber subscriber) {
        subscribers.add(subscriber);
    }

    synchronized void remove(ScheduledSubscriber subscriber) {
        subscribers.remove(subscriber);
    }

    synchronized @Nullable ChaosRandom chaos() {
        return chaos;
    }

    synchronized boolean isFinished() {
        return finished;
    }

    /** The test is over, so subscribers no longer wait for their turn. */
    synchronized void finish() {
        finished = true;
        chaos = null;
        notifyAll();
    }

    /** The broker has crashed, which has made every delivery void. */
    synchronized void forgetDeliveries() {
        subscribers.forEach(ScheduledSubscriber::forgetFetched);
        notifyAll();
    }

    synchronized void wake() {
        notifyAll();
    }

    /** Returns when no route is at work, and none can be given a message until time passes. */
    synchronized void awaitIdle() throws InterruptedException, TimeoutException {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (true) {
            // Routes are checked first. Once they are idle, all that they published or settled has reached the broker.
            List<String> work = describeWork();
            if (work.isEmpty() && !deliverMore()) {
                return;
            }
            if (System.nanoTime() - deadline > 0) {
                throw new TimeoutException("The routes were not idle after " + timeout.toSeconds() + " s: "
                        + (work.isEmpty() ? "messages keep coming" : String.join("; ", work)) + ".");
            }
            wait(POLL_MILLIS);
        }
    }

    /** Lets time pass, and stops at each moment at which a message is due until the routes have dealt with it. */
    synchronized void advance(Duration duration) throws InterruptedException, TimeoutException {
        awaitIdle();
        long end = clock.elapsedMillis() + duration.toMillis();
        while (clock.elapsedMillis() < end) {
            List<SubscriptionStatus> statuses = statuses();
            if (statuses.stream().allMatch(status -> status.backlogMessages() == 0)) {
                clock.advanceTo(Math.min(end, nextScheduledMillis(statuses)));
            } else {
                for (long next = clock.awaitSleep();
                        clock.elapsedMillis() < end && subscribersWithMessages().isEmpty();
                        next = clock.awaitSleep()) {
                    clock.advanceTo(Math.min(next, end));
                }
            }
            awaitIdle();
        }
    }

    private List<String> describeWork() {
        return Stream.concat(
                        camelWork.get(), subscribers.stream().flatMap(subscriber -> subscriber.describeWork().stream()))
                .toList();
    }

    private boolean deliverMore() throws InterruptedException {
        List<ScheduledSubscriber> ready = List.of();
        // It looks twice, because the broker leases a crash suspect only once a consumer has asked in vain.
        for (int looks = 0; looks < 2 && ready.isEmpty(); looks++) {
            // Any read is answered after the calls that came before it, but those may leave work for another round.
            await(broker.listTopics(Broker.ALL_PROJECTS));
            clock.awaitSleep();
            ready = subscribersWithMessages();
        }
        if (ready.isEmpty()) {
            return false;
        }
        (chaos == null ? ready : List.of(chaos.pick(ready))).forEach(ScheduledSubscriber::giveTurn);
        notifyAll();
        return true;
    }

    private List<ScheduledSubscriber> subscribersWithMessages() throws InterruptedException {
        List<ScheduledSubscriber> ready = new ArrayList<>();
        for (ScheduledSubscriber subscriber : subscribers) {
            if (subscriber.fetchNext()) {
                ready.add(subscriber);
            }
        }
        return ready;
    }

    private List<SubscriptionStatus> statuses() {
        return subscribers.stream()
                .flatMap(subscriber -> await(broker.subscriptionStatus(subscriber.subscription())
                        .handle((status, deleted) -> Stream.ofNullable(status))))
                .toList();
    }

    /** The elapsed time at which the next delayed message is due, or {@link Long#MAX_VALUE}. */
    private long nextScheduledMillis(List<SubscriptionStatus> statuses) {
        return statuses.stream()
                .flatMap(status -> Stream.ofNullable(status.nextScheduled()))
                .mapToLong(due -> ClockReading.of(clock).toElapsed(due.toEpochMilli()))
                .min()
                .orElse(Long.MAX_VALUE);
    }
}
