package dev.serai.camel.ack;

import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;

/**
 * A {@code circuitBreaker}. One that is open and has no fallback skips its steps, and by default lets the route go on as
 * if they had run. The message was then not tried, so it is handed back with no attempt used.
 */
final class CircuitBreakerStep extends Step {

    private volatile boolean called;
    private volatile boolean fellBack;

    CircuitBreakerStep(Scope parent) {
        super(parent);
    }

    @Override
    void copyBegan(Exchange copy) {
        called = true;
    }

    @Override
    void stepBegan(Exchange exchange) {
        called = true;
        // The call itself runs on a copy.
        if (isRunningOn(exchange)
                && Boolean.TRUE.equals(
                        exchange.getProperty(ExchangePropertyKey.CIRCUIT_BREAKER_RESPONSE_FROM_FALLBACK))) {
            fellBack = true;
        }
    }

    @Override
    boolean handledFailedCopies() {
        return fellBack;
    }

    /** The call timed out, and the route has had that as an exception or a fallback. */
    @Override
    void lateCopyFailed(Failure failure) {}

    @Override
    void after(Exchange exchange) {
        if (called) {
            return;
        }
        Exception rejection = exchange.getException();
        if (rejection != null) {
            // The route may handle it.
            Failure.markAsRejection(rejection);
        } else {
            abort(exchange, Failure.REJECTED);
        }
    }
}
