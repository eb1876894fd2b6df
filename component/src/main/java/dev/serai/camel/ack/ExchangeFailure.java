package dev.serai.camel.ack;

import com.google.common.base.Throwables;
import com.google.common.collect.MapMaker;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/**
 * Why an exchange did not succeed.
 *
 * @param description what follows the route's name in a nack's reason
 * @param exception what was thrown, if anything was
 * @param rejected whether the message is not at fault and uses no attempt, as when a circuit breaker turned the call away
 * @param others further exceptions that led to it or came with it. Only {@code pauseOn} applies to these.
 * @param retryAfter when the route wants the next attempt
 */
record ExchangeFailure(
        String description,
        @Nullable Throwable exception,
        boolean rejected,
        List<Throwable> others,
        @Nullable RetryAfter retryAfter) {

    static final ExchangeFailure REJECTED = new ExchangeFailure("a circuit breaker rejected the call", null, true);

    /** Its transaction was dropped for a reason that has nothing to do with this message. */
    static final ExchangeFailure NOT_COMMITTED = new ExchangeFailure("its transaction was dropped", null, true);

    /**
     * The exceptions with which circuit breakers have rejected calls. They are kept by identity, because each library
     * has its own exception classes for this, and an exception cannot be given a mark.
     */
    private static final Set<Throwable> REJECTIONS =
            Collections.newSetFromMap(new MapMaker().weakKeys().makeMap());

    ExchangeFailure(String description, @Nullable Throwable exception, boolean rejected) {
        this(description, exception, rejected, List.of(), null);
    }

    /** A failure without an exception, to which {@code deadLetterOn} therefore does not apply. */
    ExchangeFailure(String description) {
        this(description, null, false);
    }

    /**
     * The failure of an exchange that has ended, or null if it succeeded. {@link Exchange#isFailed} alone would miss a
     * rollback.
     */
    static @Nullable ExchangeFailure of(Exchange exchange) {
        Exception exception = exchange.getException();
        if (exception != null) {
            return of(exception);
        }
        if (exchange.isRollbackOnly() || exchange.isRollbackOnlyLast()) {
            return ofRollback(exchange);
        }
        if (exchange.getExchangeExtension().isInterrupted()) {
            return afterCaught("the exchange was interrupted", exchange);
        }
        return null;
    }

    static ExchangeFailure of(Throwable exception) {
        StringBuilder description = new StringBuilder(exception.toString());
        Throwable root = Throwables.getRootCause(exception);
        if (description.indexOf(root.toString()) < 0) {
            description.append("; caused by ").append(root);
        }
        // When an error handler fails in its turn, Camel keeps the first exception as a suppressed one.
        for (Throwable earlier : exception.getSuppressed()) {
            description.append("; after ").append(earlier);
        }
        boolean rejected = Throwables.getCausalChain(exception).stream().anyMatch(REJECTIONS::contains);
        return new ExchangeFailure(
                description.toString(), exception, rejected, List.of(exception.getSuppressed()), null);
    }

    static ExchangeFailure ofCommit(Throwable refusal) {
        return new ExchangeFailure("its commit was refused: " + refusal.getMessage(), refusal, false);
    }

    static ExchangeFailure ofRollback(Exchange exchange) {
        return afterCaught("the exchange was marked for rollback", exchange);
    }

    /** Notes that the message is not at fault for this, as when a circuit breaker threw it in place of making its call. */
    static void markAsRejection(Exception exception) {
        REJECTIONS.add(exception);
    }

    /** The same exceptions as a failure that is described otherwise, and to which {@code deadLetterOn} does not apply. */
    ExchangeFailure asCauseOf(String result) {
        return new ExchangeFailure(result, null, false, allExceptions().toList(), retryAfter);
    }

    private static ExchangeFailure afterCaught(String description, Exchange exchange) {
        Throwable caught = exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Throwable.class);
        return caught == null
                ? new ExchangeFailure(description)
                : of(caught).asCauseOf(description + " after " + caught);
    }

    Stream<Throwable> allExceptions() {
        return Stream.concat(Stream.ofNullable(exception), others.stream());
    }

    /** Failures for which this is equal would reach the same exception handler. */
    Class<?> rootCauseClass() {
        return exception == null
                ? ExchangeFailure.class
                : Throwables.getRootCause(exception).getClass();
    }

    /**
     * The failure of a message that has this one, and then another. The message's own exception comes before a rejection, or
     * a message that opens the breaker by itself would never use an attempt. A rejection comes before the mark for
     * rollback that it leaves.
     */
    ExchangeFailure and(ExchangeFailure later) {
        ExchangeFailure main = later.rank() > rank() ? later : this;
        // Thousands of parts may fail alike, so one exception of each kind is kept.
        Map<Class<?>, Throwable> byRootCause = new HashMap<>();
        Stream.concat(allExceptions(), later.allExceptions())
                .forEach(each ->
                        byRootCause.putIfAbsent(Throwables.getRootCause(each).getClass(), each));
        return new ExchangeFailure(
                main.description, main.exception, main.rejected, List.copyOf(byRootCause.values()), main.retryAfter);
    }

    private int rank() {
        if (rejected) {
            return 1;
        }
        return exception != null ? 2 : 0;
    }

    /** The same, with this wish in place of its own, unless that is null. */
    ExchangeFailure withRetryAfter(@Nullable RetryAfter wish) {
        return wish == null ? this : new ExchangeFailure(description, exception, rejected, others, wish);
    }
}
