package dev.serai.camel.ack;

import org.apache.camel.Exchange;
import org.apache.camel.SafeCopyProperty;
import org.jspecify.annotations.Nullable;

/**
 * Where in a message's work an exchange is: in a unit of work, a step or a send. Scopes nest, up to the {@link Work} of
 * the consumed exchange.
 *
 * <p>An exchange carries its scope as a safe-copy property, which follows every copy and which no route can remove.
 */
abstract class Scope implements SafeCopyProperty {

    private static final String PROPERTY = "CamelPubsubScope";

    final @Nullable Scope parent;
    private @Nullable Failure failure;

    Scope(@Nullable Scope parent) {
        this.parent = parent;
    }

    /** The scope that an exchange is in, or null if it works for no message. */
    static @Nullable Scope of(Exchange exchange) {
        Scope scope = carriedBy(exchange);
        // Camel copies a copy's properties back to the exchange that it came from.
        while (scope instanceof Work work && !work.includes(exchange)) {
            scope = scope.parent;
        }
        return scope;
    }

    private static @Nullable Scope carriedBy(Exchange exchange) {
        return exchange.getExchangeExtension().getSafeCopyProperty(PROPERTY, Object.class) instanceof Scope scope
                ? scope
                : null;
    }

    /** Puts an exchange, and the copies made of it from now on, in a scope or in none. */
    static void put(Exchange exchange, @Nullable Scope scope) {
        exchange.getExchangeExtension().setSafeCopyProperty(PROPERTY, scope);
    }

    /** The unit of work that this scope is, or lies in. */
    abstract Work work();

    /** A copy that was made in this scope has begun a unit of work of its own. */
    void copyBegan(Exchange copy) {}

    /** A step is about to run directly in this scope. */
    void stepBegan(Exchange exchange) {}

    /** A copy that was made in this scope has failed. Unless a subclass can tell the route, so has the message. */
    void copyFailed(Exchange copy, Failure failure) {
        fail(failure);
    }

    /** Fails this scope and all that enclose it, whatever the route goes on to do. */
    final void fail(Failure cause) {
        for (Scope scope = this; scope != null; scope = scope.parent) {
            scope.record(cause);
        }
    }

    /** Notes a failure of this scope alone. */
    void record(Failure cause) {
        synchronized (this) {
            if (failure == null || cause.outranks(failure)) {
                failure = cause;
            }
        }
    }

    final synchronized @Nullable Failure failure() {
        return failure;
    }

    @Override
    public SafeCopyProperty safeCopy() {
        return this;
    }
}
