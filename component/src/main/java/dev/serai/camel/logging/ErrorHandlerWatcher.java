package dev.serai.camel.logging;

import org.apache.camel.CamelContext;
import org.apache.camel.ErrorHandlerFactory;
import org.apache.camel.Expression;
import org.apache.camel.Predicate;
import org.apache.camel.Processor;
import org.apache.camel.Route;
import org.apache.camel.spi.DataFormat;
import org.apache.camel.spi.ModelReifierFactory;
import org.apache.camel.spi.Transformer;
import org.apache.camel.spi.Validator;

/**
 * Wraps the factory with which Camel builds its routes, and reports each error handler that it creates. Camel has no
 * event for that, and many handlers cannot be reached from their route.
 */
record ErrorHandlerWatcher(ModelReifierFactory factory, Listener listener) implements ModelReifierFactory {
    interface Listener {
        void created(Route route, ErrorHandlerFactory definition, Processor handler);
    }

    @Override
    public Processor createErrorHandler(Route route, Processor output) throws Exception {
        Processor handler = factory.createErrorHandler(route, output);
        listener.created(route, route.getErrorHandlerFactory(), handler);
        return handler;
    }

    @Override
    public Processor createErrorHandler(Route route, ErrorHandlerFactory definition, Processor output)
            throws Exception {
        Processor handler = factory.createErrorHandler(route, definition, output);
        listener.created(route, definition, handler);
        return handler;
    }

    @Override
    public ErrorHandlerFactory createDefaultErrorHandler() {
        return factory.createDefaultErrorHandler();
    }

    @Override
    public Route createRoute(CamelContext context, Object definition) {
        return factory.createRoute(context, definition);
    }

    @Override
    public DataFormat createDataFormat(CamelContext context, Object definition) {
        return factory.createDataFormat(context, definition);
    }

    @Override
    public Expression createExpression(CamelContext context, Object definition) {
        return factory.createExpression(context, definition);
    }

    @Override
    public Predicate createPredicate(CamelContext context, Object definition) {
        return factory.createPredicate(context, definition);
    }

    @Override
    public Transformer createTransformer(CamelContext context, Object definition) {
        return factory.createTransformer(context, definition);
    }

    @Override
    public Validator createValidator(CamelContext context, Object definition) {
        return factory.createValidator(context, definition);
    }
}
