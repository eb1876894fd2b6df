package dev.serai.camel.ack;

import java.util.HashMap;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.jspecify.annotations.Nullable;

/**
 * A step that gives its copies to an aggregation strategy. A copy that has no unit of work of its own, as under
 * {@code shareUnitOfWork}, is no {@link Work}, and nothing announces its end. So it is watched from here.
 */
class PartsStep extends Step {

    private final boolean sequential;

    /** Such copies that have thrown, and what their latest step threw, if anything. Guarded by this object's monitor. */
    private final Map<Exchange, @Nullable Exception> suspects = new HashMap<>();

    /** @param sequential whether each part is known to end before the next begins */
    PartsStep(Scope parent, boolean sequential) {
        super(parent);
        this.sequential = sequential;
    }

    @Override
    void sent(Exchange sender) {
        Failure failure = isRunningOn(sender) ? null : Failure.of(sender);
        if (failure != null) {
            copyFailed(sender, failure);
        }
    }

    @Override
    final synchronized void innerStepEnded(Exchange exchange) {
        if (isRunningOn(exchange)) {
            return;
        }
        if (sequential && !suspects.containsKey(exchange)) {
            judgeCopies();
        }
        if (exchange.isFailed() || suspects.containsKey(exchange)) {
            suspects.put(exchange, exchange.getException());
        }
    }

    @Override
    final synchronized void judgeCopies() {
        suspects.forEach(this::judge);
        suspects.clear();
    }

    private void judge(Exchange copy, @Nullable Exception lastThrown) {
        Failure failure = Failure.of(copy);
        if (failure == null && lastThrown != null && !wasHandled(copy, lastThrown)) {
            // The aggregation strategy has cleared it.
            failure = Failure.of(lastThrown);
        }
        if (failure != null) {
            copyFailed(copy, failure);
        }
    }

    /** Whatever handles an exception records it as caught, and leaves no mark of having given up. */
    private static boolean wasHandled(Exchange copy, Exception thrown) {
        return thrown.equals(copy.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT))
                && !copy.getExchangeExtension().isRedeliveryExhausted()
                && !Boolean.FALSE.equals(copy.getExchangeExtension().getErrorHandlerHandled());
    }
}
