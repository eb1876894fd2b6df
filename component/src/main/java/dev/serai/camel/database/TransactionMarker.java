package dev.serai.camel.database;

import java.util.Objects;
import org.apache.camel.AsyncCallback;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.SafeCopyProperty;
import org.apache.camel.support.processor.DelegateAsyncProcessor;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a route's step. A transaction belongs to a thread, but almost any step can take its exchange, or copies of it, to
 * another. So a step that begins in a transaction marks the exchange with it, and a publish on the other thread finds it
 * there.
 */
public final class TransactionMarker extends DelegateAsyncProcessor {

    /** What a step does with copies of its exchange. */
    public enum Copies {
        /** It waits for them, so they are part of the transaction. */
        AWAITED,
        /** It calls an endpoint or the user's code, which may keep them. They get no mark on the transaction's thread. */
        UNKNOWN,
        /** They are meant to run on their own. */
        DETACHED
    }

    private static final String PROPERTY = "CamelPubsubDatabaseTransaction";

    /** @param from where the exchange began. A copy that has passed through a queue has another, and is on its own. */
    private record Mark(
            DatabaseTransaction transaction,
            Thread thread,
            @Nullable Endpoint from) implements SafeCopyProperty {

        boolean isOfOtherThread() {
            return !thread.equals(Thread.currentThread());
        }

        @Override
        public SafeCopyProperty safeCopy() {
            return this;
        }
    }

    private final DatabaseTransactions transactions;
    private final Copies copies;

    private TransactionMarker(CamelContext context, Processor step, Copies copies) {
        super(step);
        this.transactions = DatabaseTransactions.of(context);
        this.copies = copies;
    }

    /** Wraps the processor of a step, or returns it as it is if the application has no library for transactions. */
    public static Processor wrap(CamelContext context, Processor step, Copies copies) {
        return DatabaseTransactions.HAS_JTA || DatabaseTransactions.HAS_SPRING
                ? new TransactionMarker(context, step, copies)
                : step;
    }

    /** The transaction of another thread, from which the exchange has come. */
    static @Nullable DatabaseTransaction transactionLeftBy(Exchange exchange) {
        Mark mark = markOf(exchange);
        return mark != null && mark.isOfOtherThread() ? mark.transaction() : null;
    }

    @Override
    public boolean process(Exchange exchange, AsyncCallback callback) {
        Mark found = markOf(exchange);
        boolean away = found != null && found.isOfOtherThread();
        Mark own = away ? found : markOfThisThread(exchange);
        if (found == null && own == null) {
            return processor.process(exchange, callback);
        }
        // An exchange that a bean has sent within a transaction can come back with that mark.
        Mark outer = found != null && !away && found.transaction().hasEnded() ? null : found;
        setMark(exchange, copies == Copies.AWAITED || (copies == Copies.UNKNOWN && away) ? own : null);
        return processor.process(exchange, doneSync -> {
            // Camel takes a transacted exchange back to its thread. Any other goes on where the step ended, and its
            // error handler may try a failed step again on yet another thread.
            boolean mayBeAway =
                    own != null && !exchange.isTransacted() && (own.isOfOtherThread() || exchange.isFailed());
            setMark(exchange, mayBeAway ? own : outer);
            callback.done(doneSync);
        });
    }

    private @Nullable Mark markOfThisThread(Exchange exchange) {
        DatabaseTransaction current = transactions.current();
        return current == null ? null : new Mark(current, Thread.currentThread(), exchange.getFromEndpoint());
    }

    private static @Nullable Mark markOf(Exchange exchange) {
        return exchange.getExchangeExtension().getSafeCopyProperty(PROPERTY, Object.class) instanceof Mark mark
                        && Objects.equals(mark.from(), exchange.getFromEndpoint())
                ? mark
                : null;
    }

    private static void setMark(Exchange exchange, @Nullable Mark mark) {
        exchange.getExchangeExtension().setSafeCopyProperty(PROPERTY, mark);
    }
}
