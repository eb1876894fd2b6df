package dev.serai.camel.ack;

import org.apache.camel.Exchange;
import org.apache.camel.SafeCopyProperty;
import org.jspecify.annotations.Nullable;

/**
 * A part of the processing of a consumed message: a unit of work, a step, a send or a saga. Each exchange that
 * processes the message is in one scope. Scopes nest, up to the {@link WorkScope} of the consumed exchange, whose
 * outcome decides the ack.
 *
 * <p>An exchange carries its scope as a safe-copy property, which follows every copy and which no route can remove.
 */
abstract class AckScope implements SafeCopyProperty {

    private static final String PROPERTY = "CamelPubsubScope";

    final @Nullable AckScope parent;
    private @Nullable ExchangeFailure failure;
    private @Nullable RetryAfter retryAfter;

    AckScope(@Nullable AckScope parent) {
        this.parent = parent;
    }

    /** The scope that an exchange is in, or null if it processes no consumed message. */
    static @Nullable AckScope of(Exchange exchange) {
        AckScope scope = storedIn(exchange);
        // Camel copies a copy's properties back to the exchange that it came from.
        while (scope instanceof WorkScope work && !work.includes(exchange)) {
            scope = scope.parent;
        }
        return scope;
    }

    private static @Nullable AckScope storedIn(Exchange exchange) {
        return exchange.getExchangeExtension().getSafeCopyProperty(PROPERTY, Object.class) instanceof AckScope scope
                ? scope
                : null;
    }

    /** Puts an exchange, and the copies made of it from now on, in a scope or in none. */
    static void put(Exchange exchange, @Nullable AckScope scope) {
        exchange.getExchangeExtension().setSafeCopyProperty(PROPERTY, scope);
    }

    /** The unit of work that this scope is, or lies in. */
    abstract WorkScope work();

    /** A copy that was made in this scope has begun a unit of work of its own. */
    void copyBegan(Exchange copy) {}

    /** A step is about to run directly in this scope. */
    void stepBegan(Exchange exchange) {}

    /**
     * A copy that was made in this scope has failed. That fails the message, unless a subclass lets the route handle
     * it.
     */
    void copyFailed(Exchange copy, ExchangeFailure failure) {
        fail(failure);
    }

    /** Fails this scope and all that enclose it, whatever the route goes on to do. */
    final void fail(ExchangeFailure cause) {
        for (AckScope scope = this; scope != null; scope = scope.parent) {
            scope.record(cause);
        }
    }

    /** An exchange has failed here. Its header may not reach the consumed exchange, so this keeps what it asks for. */
    final void noteRetryAfter(Exchange failed) {
        RetryAfter wish = RetryAfter.of(failed);
        for (AckScope scope = this; scope != null && wish != null; scope = scope.parent) {
            synchronized (scope) {
                scope.retryAfter = RetryAfter.later(scope.retryAfter, wish);
            }
        }
    }

    /** Notes a failure of this scope alone. */
    void record(ExchangeFailure cause) {
        synchronized (this) {
            failure = failure == null ? cause : failure.and(cause);
        }
    }

    final synchronized @Nullable ExchangeFailure failure() {
        return failure == null ? null : failure.withRetryAfter(retryAfter);
    }

    @Override
    public SafeCopyProperty safeCopy() {
        return this;
    }
}
