package dev.serai.camel.ack;

import java.util.function.Function;
import org.apache.camel.AsyncCallback;
import org.apache.camel.AsyncProcessor;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.spi.ErrorHandlerAware;
import org.apache.camel.spi.WrapAwareProcessor;
import org.apache.camel.support.AsyncProcessorConverterHelper;
import org.apache.camel.support.processor.DelegateAsyncProcessor;
import org.jspecify.annotations.Nullable;

/**
 * The wrapper around a route's step. It runs the step in a {@link StepScope} for an exchange that processes a consumed
 * message, and unchanged for any other.
 */
final class TrackedProcessor extends DelegateAsyncProcessor implements WrapAwareProcessor, ErrorHandlerAware {

    private final Processor wrapped;
    private final Function<AckScope, StepScope> newStep;
    private final @Nullable AsyncProcessor refuse;

    /** @param refusal the error message, if this step is one that is refused */
    TrackedProcessor(Processor wrapped, Function<AckScope, StepScope> newStep, @Nullable String refusal) {
        super(wrapped);
        this.wrapped = wrapped;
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
        scope.stepBegan(exchange);
        if (refuse != null && scope.work().decidesAnAck()) {
            // The check at the start could not see this step, because the way to it was computed at run time.
            return new StepScope(scope).run(refuse, exchange, callback);
        }
        return newStep.apply(scope).run(processor, exchange, callback);
    }

    @Override
    public Processor getWrapped() {
        return wrapped;
    }

    /** Camel tells a split its error handler only if it is the outermost wrapper. */
    @Override
    public void setErrorHandler(Processor errorHandler) {
        if (wrapped instanceof ErrorHandlerAware aware) {
            aware.setErrorHandler(errorHandler);
        }
    }

    @Override
    public @Nullable Processor getErrorHandler() {
        return wrapped instanceof ErrorHandlerAware aware ? aware.getErrorHandler() : null;
    }

    @Override
    public String toString() {
        return String.valueOf(wrapped);
    }
}
