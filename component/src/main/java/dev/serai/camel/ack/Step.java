package dev.serai.camel.ack;

import com.google.common.base.Throwables;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.camel.AsyncCallback;
import org.apache.camel.AsyncProcessor;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of a route's step, on an exchange that works for a message. When it ends, its exchange tells the truth: if a
 * copy that the step made has failed, so has the exchange, whatever an aggregation strategy made of it. The route can
 * then handle that as it handles any failure.
 */
class Step extends Scope implements AsyncCallback {

    private static final Logger LOG = LoggerFactory.getLogger(Step.class);

    /** @param givenUp whether the copy's error handler has had its turn, which it must not get twice */
    private record FailedCopy(Failure failure, boolean givenUp) {}

    private record Call(Exchange exchange, AsyncCallback callback) {}

    private final Work work;

    // Guarded by this object's monitor.
    /** Null before and after the run, so that a queued copy does not keep its sender in memory. */
    private @Nullable Call call;

    private boolean returned;
    private boolean calledBack;
    /** One failed copy for each kind of failure. */
    private @Nullable Map<Class<?>, FailedCopy> failedCopies;

    Step(Scope parent) {
        super(parent);
        work = parent.work();
    }

    @Override
    final Work work() {
        return work;
    }

    /** Runs the step's processor, as {@link AsyncProcessor#process(Exchange, AsyncCallback)} would. */
    final boolean run(AsyncProcessor processor, Exchange exchange, AsyncCallback callback) {
        synchronized (this) {
            call = new Call(exchange, callback);
        }
        boolean sync = true;
        Throwable thrown = null;
        try {
            Scope.put(exchange, this);
            before(exchange);
            sync = processor.process(exchange, this);
        } catch (RuntimeException | Error e) {
            thrown = e;
        }
        boolean over = returned() || thrown != null;
        if (thrown != null) {
            failWith(thrown, exchange);
        }
        if (over) {
            finish(true);
        }
        return sync;
    }

    /** Notes that the processor has returned, and tells whether it has called back. */
    private synchronized boolean returned() {
        returned = true;
        return calledBack;
    }

    private void failWith(Throwable thrown, Exchange exchange) {
        if (!isRunningOn(exchange)) {
            // It came from a later step, which ran inside this one's callback.
            Throwables.throwIfUnchecked(thrown);
        } else if (thrown instanceof Error) {
            // Camel lets an Error fly, and on a pool's thread nobody would ever hear of it.
            LOG.error("A step of route {} threw an Error", exchange.getFromRouteId(), thrown);
            abort(exchange, Failure.of(thrown));
        } else {
            exchange.setException(thrown);
        }
    }

    /** Called before the processor. */
    void before(Exchange exchange) {}

    /** Called after the processor, for a pattern that can skip work without failing. */
    void after(Exchange exchange) {}

    /** A step that ran directly in this one has ended. */
    void innerStepEnded(Exchange exchange) {}

    /** A step has ended on a copy that this one made, and that has a unit of work of its own. */
    void copyStepEnded() {}

    /** A send that was made directly in this step has returned. */
    void sent(Exchange sender) {}

    /** The last chance to report a failed copy in time for the route to handle it. */
    void judgeCopies() {}

    /** Whether the pattern is itself the route's way to handle the failures of its copies. */
    boolean handledFailedCopies() {
        return false;
    }

    /** Stops the exchange, and fails the message in a way that no error handler can undo. */
    final void abort(Exchange exchange, Failure failure) {
        fail(failure);
        exchange.setRollbackOnly(true);
    }

    @Override
    public final void done(boolean doneSync) {
        synchronized (this) {
            // Camel calls back from a finally block, as after a success, even while an Error is on its way out.
            if (doneSync && !returned) {
                calledBack = true;
                return;
            }
        }
        finish(doneSync);
    }

    private void finish(boolean doneSync) {
        judgeCopies();
        Call ended;
        synchronized (this) {
            ended = call;
            call = null;
        }
        if (ended == null) {
            return;
        }
        try {
            end(ended.exchange());
            ended.callback().done(doneSync);
        } catch (Error e) {
            work.abandon(Failure.of(e));
            throw e;
        }
    }

    private void end(Exchange exchange) {
        Send.endAllWithin(this, exchange);
        if (failedCopies != null && !handledFailedCopies()) {
            failedCopies.values().forEach(copy -> passOn(copy, exchange));
        }
        failedCopies = null;
        after(exchange);
        // A transaction wipes these marks once it has rolled back.
        if (exchange.isRollbackOnlyLast() || (exchange.isRollbackOnly() && !exchange.isFailed())) {
            fail(Failure.ofRollback(exchange));
        }
        if (parent instanceof Step enclosing) {
            enclosing.innerStepEnded(exchange);
        } else if (parent instanceof Work copy && copy.parent instanceof Step maker) {
            maker.copyStepEnded();
        }
        Scope.put(exchange, parent);
    }

    private void passOn(FailedCopy copy, Exchange exchange) {
        Exception own = exchange.getException();
        if (!(copy.failure().exception() instanceof Exception thrown)) {
            abort(exchange, copy.failure());
        } else if (own == null) {
            exchange.setException(thrown);
            exchange.getExchangeExtension().setRedeliveryExhausted(copy.givenUp());
            exchange.getExchangeExtension().setFailureHandled(copy.givenUp());
        } else if (!Failure.of(own).kind().equals(copy.failure().kind())) {
            // An exchange holds one exception, and the handler of that one says nothing of this.
            fail(copy.failure());
        }
    }

    @Override
    void copyFailed(Exchange copy, Failure failure) {
        synchronized (this) {
            if (call != null) {
                if (failedCopies == null) {
                    failedCopies = new LinkedHashMap<>();
                }
                failedCopies.putIfAbsent(
                        failure.kind(),
                        new FailedCopy(failure, copy.getExchangeExtension().isFailureHandled()));
                return;
            }
        }
        lateCopyFailed(failure);
    }

    /** A copy has failed after the step went on without it, so the route cannot be told. */
    void lateCopyFailed(Failure failure) {
        fail(failure);
    }

    final synchronized boolean isRunningOn(Exchange exchange) {
        return call != null && call.exchange().equals(exchange);
    }
}
