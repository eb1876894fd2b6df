package dev.serai.camel.ack;

import java.util.HashSet;
import java.util.Set;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/**
 * The scope of a saga on Camel's in-memory service. That service calls the completions or the compensations later, on
 * new exchanges, and only logs their failures. This keeps the message unacked until each of them has begun, and so has
 * a {@link WorkScope} of its own.
 */
final class SagaScope extends AckScope {

    /** The endpoints that one step of a saga names. */
    record Actions(@Nullable Endpoint completion, @Nullable Endpoint compensation) {}

    private static final int UNDECIDED = -1;

    private final WorkScope heldWork;
    private final Runnable onClose;

    // Guarded by this object's monitor.
    private final Set<Endpoint> endpoints = new HashSet<>();
    private int completions;
    private int compensations;
    private int expected = UNDECIDED;
    private int begun;
    private boolean closed;

    SagaScope(AckScope parent, WorkScope heldWork, Runnable onClose) {
        super(parent);
        this.heldWork = heldWork;
        this.onClose = onClose;
    }

    @Override
    WorkScope work() {
        return heldWork;
    }

    /** Counts the actions of a step that has joined the saga. */
    synchronized void expect(Actions actions) {
        if (actions.completion() != null) {
            completions++;
            endpoints.add(actions.completion());
        }
        if (actions.compensation() != null) {
            compensations++;
            endpoints.add(actions.compensation());
        }
    }

    synchronized boolean isAction(Endpoint endpoint) {
        return endpoints.contains(endpoint);
    }

    /** The step that began the saga has ended. */
    void decide(boolean compensates) {
        synchronized (this) {
            expected = compensates ? compensations : completions;
        }
        closeIfDone();
    }

    @Override
    void copyBegan(Exchange action) {
        synchronized (this) {
            begun++;
        }
        closeIfDone();
    }

    /** The service would try the action again for a while, but the message need not wait for that. */
    @Override
    void copyFailed(Exchange action, ExchangeFailure failure) {
        fail(failure);
        closeIfDone();
    }

    private void closeIfDone() {
        synchronized (this) {
            if (closed || (failure() == null && (expected == UNDECIDED || begun < expected))) {
                return;
            }
            closed = true;
        }
        onClose.run();
        heldWork.release();
    }
}
