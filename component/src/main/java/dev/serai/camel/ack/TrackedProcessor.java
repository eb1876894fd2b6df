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

/** A route's step. It runs as a {@link Step} for an exchange that works for a message, and untouched for any other. */
final class TrackedProcessor extends DelegateAsyncProcessor implements WrapAwareProcessor, ErrorHandlerAware {

    private final Processor wrapped;
    private final Function<Scope, Step> newStep;
    private final @Nullable AsyncProcessor refuse;

    /** @param refusal why no ack may rest on this step, if none may */
    TrackedProcessor(Processor wrapped, Function<Scope, Step> newStep, @Nullable String refusal) {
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
        Scope scope = Scope.of(exchange);
        if (scope == null) {
            return processor.process(exchange, callback);
        }
        scope.stepBegan(exchange);
        if (refuse != null && scope.work().decidesAnAck()) {
            // No survey could see this at the start, as the way here was computed.
            return new Step(scope).run(refuse, exchange, callback);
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
