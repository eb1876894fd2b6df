package dev.serai.camel.consumer;

import static dev.serai.broker.BrokerException.await;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.rules.Names;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.ExceptionHandler;
import org.apache.camel.spi.ShutdownStrategy;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * The threads that read one subscription. Each takes only the deliveries that it is about to handle. All others stay
 * prefetched, and can be handed back without using an attempt. If reading fails, the threads subscribe again until that
 * works. A reader can be started only once.
 */
public final class SubscriptionReader {

    /** What a thread does with deliveries. It settles them, or arranges for them to be settled later. */
    public interface Handler {
        /** Returns false if they may still be unsettled. */
        boolean handle(List<Delivery> deliveries) throws InterruptedException;
    }

    private static final Logger LOG = SummarizingLogger.of(SubscriptionReader.class);
    private static final Duration IDLE_WAIT = Duration.ofMinutes(1);
    /** How often a thread checks for a change of which nothing notifies it. */
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    private static final Duration RESUBSCRIBE_DELAY = Duration.ofSeconds(1);
    private static final Duration FORCED_STOP_WAIT = Duration.ofSeconds(1);

    private final CamelContext context;
    private final Broker broker;
    private final String subscription;
    private final SubscriberOptions options;
    private final BatchPolicy batchPolicy;
    private final ExceptionHandler exceptionHandler;
    private final ThreadGuard guard;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final StartedDeliveries started = new StartedDeliveries();
    private final AtomicInteger busyThreads = new AtomicInteger();

    // Written under this object's monitor, which is notified of each change.
    private volatile @Nullable Subscriber subscriber;
    private volatile @Nullable RuntimeException readFailure;
    private volatile boolean paused;
    private volatile boolean stopped;

    private volatile boolean forced;

    /**
     * It is cleared only when a message arrives, and not on a new subscriber. A damaged subscription accepts each new
     * subscriber and then fails it, and that is to be reported once.
     */
    private volatile @Nullable String lastReportedFailure;

    /** Creates a reader that reports to the exception handler when it cannot read or route a message. */
    public SubscriptionReader(
            CamelContext context,
            Broker broker,
            String subscription,
            SubscriberOptions options,
            BatchPolicy batchPolicy,
            ExceptionHandler exceptionHandler) {
        this.context = context;
        this.broker = broker;
        this.subscription = subscription;
        this.options = options;
        this.batchPolicy = batchPolicy;
        this.exceptionHandler = exceptionHandler;
        guard = new ThreadGuard("The consumer of " + Names.id(subscription), this::shutDown);
    }

    public Broker broker() {
        return broker;
    }

    /** Subscribes, and starts this many threads. */
    public synchronized void start(int count, Handler handler) {
        subscriber = await(broker.subscribe(subscription, options));
        for (int i = 0; i < count; i++) {
            Thread thread = context.getExecutorServiceManager()
                    .newThread(
                            "Pubsub[" + Names.id(subscription) + "]", guard.guarded(() -> readUntilStopped(handler)));
            threads.add(thread);
            thread.start();
        }
    }

    /** While paused, it takes no messages, and hands back those that were prefetched. */
    public synchronized void setPaused(boolean paused) {
        this.paused = paused || stopped;
        Subscriber current = subscriber;
        if (current != null && this.paused) {
            current.pause();
        } else if (current != null) {
            current.resume();
        }
        notifyAll();
    }

    /** Lets running exchanges finish, unless Camel's shutdown has run out of time, and then ends the threads. */
    public void stop() {
        synchronized (this) {
            stopped = true;
            setPaused(true);
        }
        // A route may stop its own consumer.
        int ownThread = threads.remove(Thread.currentThread()) ? 1 : 0;
        ShutdownStrategy shutdown = context.getShutdownStrategy();
        long deadline = System.nanoTime() + shutdown.getTimeUnit().toNanos(shutdown.getTimeout());
        // The subscriber is closed only after this wait, since closing it stops the extension of leases.
        while (busyThreads.get() > ownThread && !shutdown.isTimeoutOccurred() && deadline - System.nanoTime() > 0) {
            Uninterruptibles.sleepUninterruptibly(POLL_INTERVAL);
        }
        boolean busy = busyThreads.get() > ownThread;
        forced = busy || shutdown.isTimeoutOccurred();
        Subscriber current = subscriber;
        if (current != null) {
            current.close();
        }
        if (busy) {
            threads.forEach(Thread::interrupt);
        }
        long end = System.nanoTime() + FORCED_STOP_WAIT.toNanos();
        for (Thread thread : threads) {
            Uninterruptibles.joinUninterruptibly(thread, end - System.nanoTime(), TimeUnit.NANOSECONDS);
        }
        if (forced || context.isStopping()) {
            started.handBack();
        }
    }

    /** Whether a stop caused a failure. Once a stop is forced, its interrupt can appear as any exception. */
    public boolean causedByStop(@Nullable Throwable exception) {
        return forced
                || context.getShutdownStrategy().isForceShutdown()
                || (stopped && exception instanceof RejectedExecutionException);
    }

    /** The deliveries that have started and are neither settled nor past their lease. */
    public int unsettled() {
        Subscriber current = subscriber;
        return current == null ? 0 : current.unsettled();
    }

    /** Why the subscription cannot be read, while that is so. */
    public @Nullable RuntimeException readFailure() {
        RuntimeException fatal = guard.failure();
        return fatal != null ? fatal : readFailure;
    }

    /** A thread has died, perhaps with deliveries that nothing will settle. Closing the subscriber lets their leases end. */
    private synchronized void shutDown(BrokerException why) {
        stopped = true;
        setPaused(true);
        Subscriber current = subscriber;
        if (current != null) {
            current.close();
        }
    }

    private void readUntilStopped(Handler handler) {
        boolean contextStarted = false;
        while (!stopped) {
            try {
                // Until the context has started, other routes may be missing, and the start may still fail.
                contextStarted = contextStarted || context.isStarted() || context.isSuspended();
                Subscriber current = subscriber;
                if (!contextStarted) {
                    awaitChange(POLL_INTERVAL);
                } else if (paused) {
                    awaitResume();
                } else if (current == null) {
                    resubscribe();
                } else {
                    handle(receive(current), handler);
                }
            } catch (InterruptedException e) {
                // Either stop() sent it, which the loop sees, or it was meant for an exchange that is over.
            }
        }
    }

    private List<Delivery> receive(Subscriber source) throws InterruptedException {
        List<Delivery> received = List.of();
        try {
            received = source.receive(batchPolicy.size(), IDLE_WAIT);
            if (lastReportedFailure != null && !received.isEmpty()) {
                lastReportedFailure = null;
            }
            if (received.isEmpty() || batchPolicy.timeout().isZero()) {
                return received;
            }
            received = new ArrayList<>(received);
            long deadline = System.nanoTime() + batchPolicy.timeout().toNanos();
            Duration left = batchPolicy.timeout();
            while (!paused && !left.isNegative() && batchPolicy.wantsMore(received)) {
                received.addAll(
                        source.receive(batchPolicy.size() - received.size(), Comparators.min(left, POLL_INTERVAL)));
                left = Duration.ofNanos(deadline - System.nanoTime());
            }
            return received;
        } catch (InterruptedException e) {
            received.forEach(Delivery::release);
            throw e;
        } catch (RuntimeException e) {
            received.forEach(Delivery::release);
            dropSubscriber(source, e);
            return List.of();
        }
    }

    private void handle(List<Delivery> deliveries, Handler handler) {
        if (deliveries.isEmpty()) {
            return;
        }
        busyThreads.incrementAndGet();
        try {
            for (List<Delivery> batch : batchPolicy.divide(deliveries)) {
                if (paused) {
                    batch.forEach(Delivery::release);
                } else {
                    handleBatch(batch, handler);
                }
            }
        } finally {
            busyThreads.decrementAndGet();
        }
    }

    private void handleBatch(List<Delivery> batch, Handler handler) {
        boolean settled = false;
        started.begin(batch);
        try {
            settled = handler.handle(batch);
        } catch (InterruptedException e) {
            // The exchange goes on without this thread, and settles its own deliveries.
        } catch (RuntimeException | Error e) {
            // No single message may end the thread.
            batch.forEach(delivery -> delivery.nack(e.toString()));
            report("A message of " + subscription + " could not be routed", e);
        }
        started.end(settled);
        // An interrupt that one exchange leaves behind must not fail the next.
        Thread.interrupted();
    }

    private void dropSubscriber(Subscriber failed, RuntimeException cause) {
        synchronized (this) {
            if (stopped || !failed.equals(subscriber)) {
                return;
            }
            subscriber = null;
            readFailure = cause;
            failed.close();
            if (cause.toString().equals(lastReportedFailure)) {
                return;
            }
            lastReportedFailure = cause.toString();
        }
        report("The subscription " + subscription + " cannot be read; trying again each second", cause);
    }

    /** The handler may be the user's code, whose failure must not end the thread. */
    private void report(String message, Throwable failure) {
        try {
            exceptionHandler.handleException(message, failure);
        } catch (RuntimeException | Error e) {
            LOG.warn("{}, and the exception handler failed on {}.", message, failure.toString(), e);
        }
    }

    private synchronized void resubscribe() throws InterruptedException {
        awaitChange(RESUBSCRIBE_DELAY);
        if (subscriber == null && !paused) {
            try {
                subscriber = await(broker.subscribe(subscription, options));
                readFailure = null;
                notifyAll();
            } catch (RuntimeException e) {
                readFailure = e;
                lastReportedFailure = e.toString();
            }
        }
    }

    private synchronized void awaitResume() throws InterruptedException {
        while (paused && !stopped) {
            wait();
        }
    }

    /** Waits for this long, or less if anything changes. */
    private synchronized void awaitChange(Duration duration) throws InterruptedException {
        if (!stopped) {
            TimeUnit.NANOSECONDS.timedWait(this, duration.toNanos());
        }
    }
}
