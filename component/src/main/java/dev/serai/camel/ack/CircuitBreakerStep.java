package dev.serai.camel.ack;

import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.jspecify.annotations.Nullable;

/**
 * The scope of a {@code circuitBreaker} step. A breaker that is open and has no fallback skips its steps, and by
 * default lets the route go on as if they had run. The message was then not tried, so it is handed back with no attempt
 * used.
 */
final class CircuitBreakerStep extends StepScope {

    private volatile boolean called;
    private volatile boolean fellBack;
    private volatile @Nullable Exception thrown;

    CircuitBreakerStep(AckScope parent) {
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

    /**
     * The call has failed after its timeout. A breaker that ignores timeouts has let the route go on as after a
     * success.
     */
    @Override
    void lateCopyFailed(ExchangeFailure failure) {
        if (!fellBack && thrown == null) {
            fail(failure);
        }
    }

    /**
     * A call that ends after its timeout copies its result to the exchange, which erases the exception of the timeout.
     */
    @Override
    void copyStepEnded() {
        Exception timeout = thrown;
        if (timeout != null && !fellBack && !work().hasEnded()) {
            fail(ExchangeFailure.of(timeout));
        }
    }

    @Override
    void after(Exchange exchange) {
        Exception exception = exchange.getException();
        thrown = exception;
        if (called) {
            return;
        }
        if (exception != null) {
            // The route may handle it.
            ExchangeFailure.markAsRejection(exception);
        } else {
            abort(exchange, ExchangeFailure.REJECTED);
        }
    }
}
