package dev.serai.camel;

import static dev.serai.broker.BrokerException.await;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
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

/**
 * The threads that read one subscription. Each takes only what it is about to handle, so everything else is merely
 * prefetched and can be handed back at no cost. If the subscription fails, they attach to it again until that works.
 * A receiver is started once.
 */
final class Receiver {

    /** What a thread does with deliveries. It settles them, or sees to it that something will. */
    interface Handler {
        /** Returns false if they may still be unsettled. */
        boolean handle(List<Delivery> deliveries) throws InterruptedException;
    }

    private static final Duration IDLE_WAIT = Duration.ofMinutes(1);
    /** Bounds the waits for things that send no signal. */
    private static final Duration GLANCE = Duration.ofMillis(20);

    private static final Duration REATTACH_PAUSE = Duration.ofSeconds(1);
    private static final Duration FORCED_STOP_WAIT = Duration.ofSeconds(1);

    private final CamelContext context;
    private final Broker broker;
    private final String subscription;
    private final SubscriberOptions options;
    private final Batching batching;
    private final ExceptionHandler faults;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final StartedDeliveries started = new StartedDeliveries();
    private final AtomicInteger handling = new AtomicInteger();

    // Written under this object's monitor, which is notified of each change.
    private volatile @Nullable Subscriber subscriber;
    private volatile @Nullable RuntimeException fault;
    private volatile boolean paused;
    private volatile boolean stopped;

    private volatile boolean forced;

    /** The last fault, until a message arrives. A damaged subscription accepts each new subscriber, and then fails it. */
    private volatile @Nullable String lastFault;

    Receiver(
            PubsubEndpoint endpoint,
            String subscription,
            SubscriberOptions options,
            Batching batching,
            ExceptionHandler faults) {
        this.context = endpoint.getCamelContext();
        this.broker = endpoint.broker();
        this.subscription = subscription;
        this.options = options;
        this.batching = batching;
        this.faults = faults;
    }

    synchronized void start(int count, Handler handler) {
        subscriber = await(broker.subscribe(subscription, options));
        for (int i = 0; i < count; i++) {
            Thread thread = context.getExecutorServiceManager()
                    .newThread("Pubsub[" + Names.id(subscription) + "]", () -> work(handler));
            threads.add(thread);
            thread.start();
        }
    }

    synchronized void setPaused(boolean paused) {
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
    void stop() {
        synchronized (this) {
            stopped = true;
            setPaused(true);
        }
        // A route may stop its own consumer.
        int own = threads.remove(Thread.currentThread()) ? 1 : 0;
        ShutdownStrategy shutdown = context.getShutdownStrategy();
        long deadline = System.nanoTime() + shutdown.getTimeUnit().toNanos(shutdown.getTimeout());
        // Closing would wake the idle threads, but also end the extension of the busy ones' leases.
        while (handling.get() > own && !shutdown.isTimeoutOccurred() && deadline - System.nanoTime() > 0) {
            Uninterruptibles.sleepUninterruptibly(GLANCE);
        }
        boolean busy = handling.get() > own;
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

    /** Whether a stop is behind a failure. Once a stop is forced, its interrupt can surface as any exception. */
    boolean causedByStop(@Nullable Throwable exception) {
        return forced
                || context.getShutdownStrategy().isForceShutdown()
                || (stopped && exception instanceof RejectedExecutionException);
    }

    /** The deliveries that have started and are neither settled nor past their lease. */
    int unsettled() {
        Subscriber current = subscriber;
        return current == null ? 0 : current.unsettled();
    }

    /** Why the subscription cannot be read, while that is so. */
    @Nullable
    RuntimeException fault() {
        return fault;
    }

    private void work(Handler handler) {
        boolean contextUp = false;
        while (!stopped) {
            try {
                // Until then, the routes that this one sends to may be missing, and the start may yet fail.
                contextUp = contextUp || context.isStarted() || context.isSuspended();
                Subscriber current = subscriber;
                if (!contextUp) {
                    rest(GLANCE);
                } else if (paused) {
                    awaitResume();
                } else if (current == null) {
                    reattach();
                } else {
                    handle(gather(current), handler);
                }
            } catch (InterruptedException e) {
                // Either stop() sent it, which the loop sees, or it was meant for an exchange that is over.
            }
        }
    }

    private List<Delivery> gather(Subscriber from) throws InterruptedException {
        List<Delivery> gathered = List.of();
        try {
            gathered = from.receive(batching.size(), IDLE_WAIT);
            if (lastFault != null && !gathered.isEmpty()) {
                lastFault = null;
            }
            if (gathered.isEmpty() || batching.timeout().isZero()) {
                return gathered;
            }
            gathered = new ArrayList<>(gathered);
            long deadline = System.nanoTime() + batching.timeout().toNanos();
            Duration left = batching.timeout();
            while (!paused && !left.isNegative() && batching.wantsMore(gathered)) {
                gathered.addAll(from.receive(batching.size() - gathered.size(), Comparators.min(left, GLANCE)));
                left = Duration.ofNanos(deadline - System.nanoTime());
            }
            return gathered;
        } catch (InterruptedException e) {
            gathered.forEach(Delivery::release);
            throw e;
        } catch (RuntimeException e) {
            gathered.forEach(Delivery::release);
            detach(from, e);
            return List.of();
        }
    }

    private void handle(List<Delivery> deliveries, Handler handler) {
        if (deliveries.isEmpty()) {
            return;
        }
        handling.incrementAndGet();
        try {
            for (List<Delivery> batch : batching.divide(deliveries)) {
                if (paused) {
                    batch.forEach(Delivery::release);
                } else {
                    handleBatch(batch, handler);
                }
            }
        } finally {
            handling.decrementAndGet();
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
            // The thread must outlive whatever one message can do to it.
            batch.forEach(delivery -> delivery.nack(e.toString()));
            faults.handleException("A message of " + subscription + " could not be routed", e);
        }
        started.end(settled);
        // An interrupt that one exchange leaves behind must not fail the next.
        Thread.interrupted();
    }

    private void detach(Subscriber failed, RuntimeException cause) {
        synchronized (this) {
            if (stopped || !failed.equals(subscriber)) {
                return;
            }
            subscriber = null;
            fault = cause;
            failed.close();
            if (cause.toString().equals(lastFault)) {
                return;
            }
            lastFault = cause.toString();
        }
        faults.handleException("The subscription " + subscription + " cannot be read; trying again each second", cause);
    }

    private synchronized void reattach() throws InterruptedException {
        rest(REATTACH_PAUSE);
        if (subscriber == null && !paused) {
            try {
                subscriber = await(broker.subscribe(subscription, options));
                fault = null;
                notifyAll();
            } catch (RuntimeException e) {
                fault = e;
                lastFault = e.toString();
            }
        }
    }

    private synchronized void awaitResume() throws InterruptedException {
        while (paused && !stopped) {
            wait();
        }
    }

    /** Waits for this long, or less if anything changes. */
    private synchronized void rest(Duration duration) throws InterruptedException {
        if (!stopped) {
            TimeUnit.NANOSECONDS.timedWait(this, duration.toNanos());
        }
    }
}
