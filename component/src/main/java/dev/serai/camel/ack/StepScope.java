package dev.serai.camel.ack;

import com.google.common.base.Throwables;
import dev.serai.broker.internal.log.SummarizingLogger;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.camel.AsyncCallback;
import org.apache.camel.AsyncProcessor;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * The scope of one run of a route's step, on an exchange that processes a consumed message. If a copy that the step
 * made has failed, the exchange fails too when the step ends, even if an aggregation strategy has hidden that failure.
 * The route can then handle it as it handles any failure.
 */
class StepScope extends AckScope implements AsyncCallback {

    private static final Logger LOG = SummarizingLogger.of(StepScope.class);

    /** @param errorHandlerDone whether the error handler has already seen this failure, so must not run again */
    private record FailedCopy(ExchangeFailure failure, boolean errorHandlerDone) {}

    private record Call(Exchange exchange, AsyncCallback callback) {}

    private final WorkScope work;

    // Guarded by this object's monitor.
    /** Null before and after the run, so that a queued copy does not keep its sender in memory. */
    private @Nullable Call call;

    private boolean returned;
    private boolean calledBack;
    /** One failed copy for each class of root cause. */
    private @Nullable Map<Class<?>, FailedCopy> failedCopies;

    StepScope(AckScope parent) {
        super(parent);
        work = parent.work();
    }

    @Override
    final WorkScope work() {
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
            AckScope.put(exchange, this);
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
            // Camel does not catch an Error, and on a pool's thread nothing would report it.
            LOG.error("A step of route {} threw an Error", exchange.getFromRouteId(), thrown);
            abort(exchange, ExchangeFailure.of(thrown));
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

    /** Called as the step ends. It is the last moment to report a failed copy so that the route can handle it. */
    void reportFailedCopies() {}

    /** Whether the pattern is itself the route's way to handle the failures of its copies. */
    boolean handledFailedCopies() {
        return false;
    }

    /** Stops the exchange, and fails the message in a way that no error handler can undo. */
    final void abort(Exchange exchange, ExchangeFailure failure) {
        fail(failure);
        exchange.setRollbackOnly(true);
    }

    @Override
    public final void done(boolean doneSync) {
        synchronized (this) {
            // Camel calls back from a finally block, as after a success, even while an Error is being thrown. So run()
            // finishes the step, once it knows whether the processor threw.
            if (doneSync && !returned) {
                calledBack = true;
                return;
            }
        }
        finish(doneSync);
    }

    private void finish(boolean doneSync) {
        reportFailedCopies();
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
            work.abandon(ExchangeFailure.of(e));
            throw e;
        }
    }

    private void end(Exchange exchange) {
        SendScope.endAllWithin(this, exchange);
        if (failedCopies != null && !handledFailedCopies()) {
            failedCopies.values().forEach(copy -> passOn(copy, exchange));
        }
        failedCopies = null;
        after(exchange);
        // A transaction wipes these marks once it has rolled back.
        if (exchange.isRollbackOnlyLast() || (exchange.isRollbackOnly() && !exchange.isFailed())) {
            fail(ExchangeFailure.ofRollback(exchange));
        }
        if (parent instanceof StepScope enclosing) {
            enclosing.innerStepEnded(exchange);
        } else if (parent instanceof WorkScope copy && copy.parent instanceof StepScope maker) {
            maker.copyStepEnded();
        }
        AckScope.put(exchange, parent);
    }

    private void passOn(FailedCopy copy, Exchange exchange) {
        Exception own = exchange.getException();
        if (!(copy.failure().exception() instanceof Exception thrown)) {
            abort(exchange, copy.failure());
        } else if (own == null) {
            exchange.setException(thrown);
            exchange.getExchangeExtension().setRedeliveryExhausted(copy.errorHandlerDone());
            exchange.getExchangeExtension().setFailureHandled(copy.errorHandlerDone());
        } else if (!ExchangeFailure.of(own)
                .rootCauseClass()
                .equals(copy.failure().rootCauseClass())) {
            // An exchange holds only one exception, and handling that one does not handle this different failure.
            fail(copy.failure());
        }
    }

    @Override
    void copyFailed(Exchange copy, ExchangeFailure failure) {
        synchronized (this) {
            if (call != null) {
                if (failedCopies == null) {
                    failedCopies = new LinkedHashMap<>();
                }
                failedCopies.putIfAbsent(
                        failure.rootCauseClass(),
                        new FailedCopy(failure, copy.getExchangeExtension().isFailureHandled()));
                return;
            }
        }
        lateCopyFailed(failure);
    }

    /** A copy has failed after the step went on without it, so the route cannot be told. */
    void lateCopyFailed(ExchangeFailure failure) {
        fail(failure);
    }

    final synchronized boolean isRunningOn(Exchange exchange) {
        return call != null && call.exchange().equals(exchange);
    }
}
