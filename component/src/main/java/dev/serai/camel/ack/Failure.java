package dev.serai.camel.ack;

import com.google.common.base.Throwables;
import java.util.List;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/**
 * Why an exchange did not succeed.
 *
 * @param description what follows the route's name in a nack's reason
 * @param exception what was thrown, if anything was
 */
record Failure(String description, @Nullable Throwable exception) {

    /** Judges an exchange that has ended. {@link Exchange#isFailed} alone would miss a rollback. */
    static @Nullable Failure of(Exchange exchange) {
        Exception exception = exchange.getException();
        if (exception != null) {
            return of(exception);
        }
        if (exchange.isRollbackOnly() || exchange.isRollbackOnlyLast()) {
            return new Failure("the exchange was marked for rollback" + caught(exchange), null);
        }
        if (exchange.getExchangeExtension().isInterrupted()) {
            return new Failure("the exchange was interrupted" + caught(exchange), null);
        }
        return DeadLetterChannelSend.swallowed(exchange);
    }

    static Failure of(Throwable exception) {
        StringBuilder description = new StringBuilder(exception.toString());
        Throwable root = Throwables.getRootCause(exception);
        if (description.indexOf(root.toString()) < 0) {
            description.append("; caused by ").append(root);
        }
        // When an error handler fails in its turn, Camel keeps the first exception as a suppressed one.
        for (Throwable earlier : exception.getSuppressed()) {
            description.append("; after ").append(earlier);
        }
        return new Failure(description.toString(), exception);
    }

    /** The failure of a polled message that this exchange's aggregation strategy did not take. */
    static Failure ofAggregation(Exchange poller) {
        Throwable thrown = poller.getException() != null
                ? poller.getException()
                : poller.getProperty(Exchange.EXCEPTION_CAUGHT, Throwable.class);
        return thrown != null ? of(thrown) : new Failure("its aggregation strategy returned no exchange", null);
    }

    private static String caught(Exchange exchange) {
        Throwable caught = exchange.getProperty(Exchange.EXCEPTION_CAUGHT, Throwable.class);
        return caught == null ? "" : " after " + caught;
    }

    /** Whether the exception, or one of its causes, is of one of these types. */
    boolean isAnyOf(List<Class<? extends Throwable>> types) {
        if (exception == null) {
            return false;
        }
        for (Throwable cause : Throwables.getCausalChain(exception)) {
            for (Class<? extends Throwable> type : types) {
                if (type.isInstance(cause)) {
                    return true;
                }
            }
        }
        return false;
    }
}
