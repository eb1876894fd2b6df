package dev.serai.camel.ack;

import org.apache.camel.Processor;
import org.apache.camel.spi.ErrorHandlerAware;
import org.apache.camel.spi.WrapAwareProcessor;
import org.apache.camel.support.processor.DelegateAsyncProcessor;
import org.jspecify.annotations.Nullable;

/** A wrapper around a route's step that leaves Camel's handling of the step as it is. */
public abstract class StepWrapper extends DelegateAsyncProcessor implements WrapAwareProcessor, ErrorHandlerAware {

    private final Processor wrapped;

    protected StepWrapper(Processor wrapped) {
        this(wrapped, wrapped);
    }

    /** @param called a wrapper of {@code wrapped} that Camel need not see */
    StepWrapper(Processor wrapped, Processor called) {
        super(called);
        this.wrapped = wrapped;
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
