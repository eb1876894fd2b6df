package dev.serai.camel.database;

import java.util.Objects;
import org.apache.camel.AsyncCallback;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.SafeCopyProperty;
import org.apache.camel.model.CircuitBreakerDefinition;
import org.apache.camel.model.DelayDefinition;
import org.apache.camel.model.ExecutorServiceAwareDefinition;
import org.apache.camel.model.MulticastDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RecipientListDefinition;
import org.apache.camel.model.SplitDefinition;
import org.apache.camel.model.ThreadsDefinition;
import org.apache.camel.model.ThrottleDefinition;
import org.apache.camel.model.WireTapDefinition;
import org.apache.camel.support.processor.DelegateAsyncProcessor;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a step that can take an exchange, or its copies, to another thread. If the step begins in a transaction, it marks
 * the exchange, so that a publish on that other thread is not taken for one that has no transaction.
 */
public final class ThreadChangingStep extends DelegateAsyncProcessor {

    private static final String PROPERTY = "CamelPubsubTransactionThread";

    /** @param from where the exchange began. A copy that has passed through a queue has another, and is on its own. */
    private record Mark(Thread thread, @Nullable Endpoint from) implements SafeCopyProperty {
        @Override
        public SafeCopyProperty safeCopy() {
            return this;
        }
    }

    private final DatabaseTransactions transactions;

    /** A wire tap's copy is meant to run on its own, so it must not inherit a mark. */
    private final boolean isWireTap;

    private ThreadChangingStep(CamelContext context, Processor step, boolean isWireTap) {
        super(step);
        this.transactions = DatabaseTransactions.of(context);
        this.isWireTap = isWireTap;
    }

    /** Wraps the processor of a step, or returns it as it is if the step stays on its thread. */
    public static Processor wrap(CamelContext context, ProcessorDefinition<?> step, Processor processor) {
        boolean isWireTap = step instanceof WireTapDefinition<?>;
        return isWireTap || changesThread(step) ? new ThreadChangingStep(context, processor, isWireTap) : processor;
    }

    private static boolean changesThread(ProcessorDefinition<?> step) {
        return (step instanceof SplitDefinition split && mayBeParallel(split, split.getParallelProcessing()))
                || (step instanceof MulticastDefinition multicast
                        && mayBeParallel(multicast, multicast.getParallelProcessing()))
                || (step instanceof RecipientListDefinition<?> list
                        && mayBeParallel(list, list.getParallelProcessing()))
                || step instanceof CircuitBreakerDefinition
                || step instanceof ThreadsDefinition
                || step instanceof DelayDefinition
                || step instanceof ThrottleDefinition;
    }

    private static boolean mayBeParallel(ExecutorServiceAwareDefinition<?> step, @Nullable String parallelProcessing) {
        return parallelProcessing != null
                || step.getExecutorServiceBean() != null
                || step.getExecutorServiceRef() != null;
    }

    static boolean leftItsTransaction(Exchange exchange) {
        Mark mark = markOf(exchange);
        return mark != null && !mark.thread().equals(Thread.currentThread());
    }

    @Override
    public boolean process(Exchange exchange, AsyncCallback callback) {
        Mark outer = markOf(exchange);
        if (isWireTap && outer != null) {
            setMark(exchange, null);
            return processor.process(exchange, doneSync -> {
                setMark(exchange, outer);
                callback.done(doneSync);
            });
        }
        if (isWireTap || outer != null || transactions.current() == null) {
            return processor.process(exchange, callback);
        }
        Thread own = Thread.currentThread();
        setMark(exchange, new Mark(own, exchange.getFromEndpoint()));
        return processor.process(exchange, doneSync -> {
            // Camel takes a transacted exchange back to its thread. Any other goes on where the step ended.
            if (exchange.isTransacted() || own.equals(Thread.currentThread())) {
                setMark(exchange, null);
            }
            callback.done(doneSync);
        });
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
