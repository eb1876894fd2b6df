package dev.serai.camel.ack;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * One of Camel's units of work, and all that it has started. It has <i>ended</i> when its own exchange has, and is
 * <i>finished</i> when every copy has too. Its listeners hear of success once it is finished, and of a failure as soon as
 * it has ended. Any thread may call it.
 */
final class Work extends Scope {

    /** The work that waits for this one. */
    private final @Nullable Work outer;

    /** Null once it has ended, since a pool may then use the object again. */
    private volatile @Nullable Exchange exchange;

    // Guarded by this object's monitor.
    private final Deque<Consumer<@Nullable Failure>> listeners = new ArrayDeque<>(1);
    /** Its own exchange, and whatever else holds it. */
    private int unfinished = 1;

    private boolean acksAutomatically;
    private boolean reportsFailureEarly = true;
    private boolean abandoned;
    private int sendsToQueues;

    private Work(Exchange exchange, @Nullable Scope parent, @Nullable Work outer) {
        super(parent);
        this.exchange = exchange;
        this.outer = outer;
    }

    /** Begins the work of an exchange that is given a message. The caller owes one call of {@link #end}. */
    static Work root(Exchange exchange) {
        return new Work(exchange, null, null).enter(exchange);
    }

    /** Camel has begun a unit of work, which is counted if its exchange is a copy of one that works for a message. */
    static void began(Exchange exchange) {
        Scope scope = Scope.of(exchange);
        if (scope == null || exchange.equals(scope.work().exchange)) {
            return;
        }
        if (scope instanceof Send send && exchange.equals(send.sender())) {
            send.moveInto(exchange, around -> begin(around, exchange));
        } else {
            begin(scope, exchange);
        }
    }

    private static void begin(Scope scope, Exchange exchange) {
        Work outer = scope.work().hold();
        if (outer == null) {
            Scope.put(exchange, null);
        } else {
            new Work(exchange, scope, outer).enter(exchange);
            scope.copyBegan(exchange);
        }
    }

    /** Camel has ended a unit of work. */
    static void ended(Exchange exchange) {
        Scope scope = Scope.of(exchange);
        Work work = scope == null ? null : scope.work();
        while (work != null && !exchange.equals(work.exchange)) {
            work = work.outer;
        }
        if (work != null && work.parent != null) {
            work.end(exchange);
        }
    }

    private Work enter(Exchange own) {
        Scope.put(own, this);
        own.getExchangeExtension().addOnCompletion(new UnknownQueueGuard());
        return this;
    }

    @Override
    Work work() {
        return this;
    }

    /** Whether an exchange runs in this unit of work, or is a copy of one that does and has none of its own yet. */
    boolean includes(Exchange other) {
        Exchange own = exchange;
        UnitOfWork unitOfWork = other.getUnitOfWork();
        return own != null && (unitOfWork == null || unitOfWork.equals(own.getUnitOfWork()));
    }

    boolean hasEnded() {
        return exchange == null;
    }

    /** Its own exchange has ended, in this state. */
    void end(Exchange ended) {
        if (hasEnded()) {
            return;
        }
        Send.endAllWithin(this, ended);
        Failure failure = Failure.of(ended);
        if (failure != null) {
            record(failure);
            if (parent != null) {
                parent.copyFailed(ended, failure);
            }
        }
        exchange = null;
        release();
    }

    /** Fails this and every outer work at once, because an exchange has been thrown out of Camel and will never end. */
    void abandon(Failure failure) {
        fail(failure);
        for (Work work = this; work != null; work = work.outer) {
            synchronized (work) {
                work.abandoned = true;
            }
            work.report();
        }
    }

    /**
     * Keeps this work unfinished, or else the nearest outer one that still is.
     *
     * @return the work to {@link #release}, or null if the message is already settled
     */
    @Nullable
    Work hold() {
        for (Work work = this; work != null; work = work.outer) {
            synchronized (work) {
                if (work.unfinished > 0) {
                    work.unfinished++;
                    return work;
                }
            }
        }
        return null;
    }

    void release() {
        boolean finished = true;
        for (Work work = this; work != null && finished; work = work.outer) {
            synchronized (work) {
                finished = --work.unfinished == 0;
            }
            work.report();
        }
    }

    /** The outermost work that is in a transaction with this one, and so decides whether its effects last. */
    Work outermostTransacted() {
        Work work = this;
        while (work.outer != null && work.outer.isTransacted()) {
            work = work.outer;
        }
        return work;
    }

    private boolean isTransacted() {
        Exchange own = exchange;
        return own != null && own.isTransacted();
    }

    /** Adds a listener, which hears before those added earlier. The work must be held, or not yet ended. */
    synchronized void onOutcome(Consumer<@Nullable Failure> listener) {
        listeners.push(listener);
    }

    /** Makes even a failure wait until everything is finished, for a listener that has to come after all else. */
    void reportOnlyWhenFinished() {
        for (Work work = this; work != null; work = work.outer) {
            synchronized (work) {
                if (!work.reportsFailureEarly) {
                    return;
                }
                work.reportsFailureEarly = false;
            }
        }
    }

    /** Adds a listener that settles messages. */
    synchronized void settles(AckPolicy policy, Consumer<@Nullable Failure> listener) {
        acksAutomatically |= policy.automatic();
        onOutcome(listener);
    }

    /** Whether a message's ack rests on this work, so that what cannot be followed must be refused. */
    boolean decidesAnAck() {
        for (Work work = this; work != null; work = work.outer) {
            synchronized (work) {
                if (work.acksAutomatically && work.unfinished > 0) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Counts the sends under way to queues that can be followed. */
    synchronized void countSendsToQueues(int change) {
        sendsToQueues += change;
    }

    private synchronized boolean isSendingToQueue() {
        return sendsToQueues > 0;
    }

    @Override
    void record(Failure cause) {
        super.record(cause);
        report();
    }

    private void report() {
        for (var listener = dueListener(); listener != null; listener = dueListener()) {
            listener.accept(failure());
        }
    }

    private synchronized @Nullable Consumer<@Nullable Failure> dueListener() {
        boolean due = unfinished == 0 || abandoned || (reportsFailureEarly && hasEnded() && failure() != null);
        return due ? listeners.poll() : null;
    }

    /** An in-memory queue of any component gives itself away by asking for the exchange's synchronizations. */
    private final class UnknownQueueGuard extends SynchronizationAdapter {

        @Override
        public boolean allowHandover() {
            if (!hasEnded() && !isSendingToQueue() && decidesAnAck()) {
                fail(new Failure("it was sent to an endpoint that " + Destinations.UNKNOWN_QUEUE));
            }
            return false;
        }
    }
}
