package dev.serai.camel.ack;

import dev.serai.camel.logging.ErrorHandlerLogs;
import java.util.function.Function;
import org.apache.camel.AsyncCallback;
import org.apache.camel.AsyncProcessor;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.Route;
import org.apache.camel.support.AsyncProcessorConverterHelper;
import org.apache.camel.support.ExchangeHelper;
import org.jspecify.annotations.Nullable;

/**
 * The wrapper around a route's step. It runs the step in a {@link StepScope} for an exchange that processes a consumed
 * message, and unchanged for any other.
 */
final class TrackedProcessor extends StepWrapper {

    private final Function<AckScope, StepScope> newStep;
    private final @Nullable AsyncProcessor refuse;

    /** Only saves work, so it need not be volatile. */
    private boolean hadMessage;

    /** @param refusal the error message, if this step is one that is refused */
    TrackedProcessor(
            Processor wrapped, Processor called, Function<AckScope, StepScope> newStep, @Nullable String refusal) {
        super(wrapped, called);
        this.newStep = newStep;
        this.refuse = refusal == null
                ? null
                : AsyncProcessorConverterHelper.convert(exchange -> {
                    throw new IllegalStateException(refusal);
                });
    }

    @Override
    public boolean process(Exchange exchange, AsyncCallback callback) {
        AckScope scope = AckScope.of(exchange);
        if (scope == null) {
            return processor.process(exchange, callback);
        }
        summarizeFailures(exchange);
        scope.stepBegan(exchange);
        if (refuse != null && scope.work().decidesAnAck()) {
            // The check at the start could not see this step, because the way to it was computed at run time.
            return new StepScope(scope).run(refuse, exchange, callback);
        }
        WorkScope before = PollDepth.setRunning(scope.work());
        try {
            return newStep.apply(scope).run(processor, exchange, callback);
        } finally {
            PollDepth.setRunning(before);
        }
    }

    /** A route that no consumed message reaches keeps Camel's logging. */
    private void summarizeFailures(Exchange exchange) {
        Route route = hadMessage ? null : ExchangeHelper.getRoute(exchange);
        if (route != null) {
            ErrorHandlerLogs.summarize(route);
            hadMessage = true;
        }
    }
}
