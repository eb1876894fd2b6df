package dev.serai.camel.logging;

import com.google.common.collect.MapMaker;
import dev.serai.broker.internal.log.LogSummarizer;
import dev.serai.broker.internal.log.SummarizingLogger;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.ErrorHandlerFactory;
import org.apache.camel.LoggingLevel;
import org.apache.camel.NamedNode;
import org.apache.camel.Processor;
import org.apache.camel.Route;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.model.OnExceptionDefinition;
import org.apache.camel.model.RedeliveryPolicyDefinition;
import org.apache.camel.processor.errorhandler.RedeliveryErrorHandler;
import org.apache.camel.processor.errorhandler.RedeliveryPolicy;
import org.apache.camel.spi.CamelLogger;
import org.apache.camel.support.LifecycleStrategySupport;

/**
 * Sums up what Camel's error handlers log. They write a stack trace for each failed exchange, and a message that keeps
 * failing is delivered for ever. Only a handler's logger is replaced, and only if the user has set nothing about its
 * logging.
 */
public final class ErrorHandlerLogs {
    private static final Map<Route, LogSummarizer> SUMMARIZERS =
            new MapMaker().weakKeys().makeMap();

    private ErrorHandlerLogs() {}

    /** Prepares the routes that the context builds from now on. They log as before, until {@link #summarize}. */
    public static void install(CamelContext context) {
        // The context has no model yet, and so no factory to wrap.
        context.addLifecycleStrategy(new LifecycleStrategySupport() {
            @Override
            public void onRouteContextCreate(Route route) {
                if (route.getCamelContext() instanceof ModelCamelContext model
                        && !(model.getModelReifierFactory() instanceof ErrorHandlerWatcher)) {
                    model.setModelReifierFactory(
                            new ErrorHandlerWatcher(model.getModelReifierFactory(), ErrorHandlerLogs::prepare));
                }
            }
        });
    }

    /** Sums up the failures of this route from now on. */
    public static void summarize(Route route) {
        SUMMARIZERS.computeIfAbsent(route, unused -> new LogSummarizer());
    }

    private static void prepare(Route route, ErrorHandlerFactory factory, Processor created) {
        if (created instanceof RedeliveryErrorHandler handler
                && logsByDefault(handler)
                && route.getErrorHandlers(factory).stream().noneMatch(ErrorHandlerLogs::setsLogging)) {
            CamelLogger logger = handler.getLogger();
            logger.setLog(new SummarizingLogger(logger.getLog(), () -> SUMMARIZERS.get(route)));
        }
    }

    private static boolean logsByDefault(RedeliveryErrorHandler handler) {
        CamelLogger logger = handler.getLogger();
        return logger != null
                && !(logger.getLog() instanceof SummarizingLogger)
                && logger.getLog().getName().equals(handler.getClass().getName())
                && logger.getLevel() == LoggingLevel.ERROR
                && logOptions(handler.getRedeliveryPolicy()).equals(logOptions(RedeliveryPolicy.DEFAULT_POLICY));
    }

    private static List<Object> logOptions(RedeliveryPolicy policy) {
        return List.of(
                policy.getRetriesExhaustedLogLevel(),
                policy.getRetryAttemptedLogLevel(),
                policy.isLogRetryStackTrace(),
                policy.isLogStackTrace(),
                policy.isLogHandled(),
                policy.isLogContinued(),
                policy.isLogExhausted(),
                Optional.ofNullable(policy.getLogExhaustedMessageHistory()),
                policy.isLogNewException(),
                policy.isLogRetryAttempted(),
                policy.getRetryAttemptedLogInterval(),
                policy.isLogExhaustedMessageBody());
    }

    private static boolean setsLogging(NamedNode node) {
        OnExceptionDefinition clause = (OnExceptionDefinition) node;
        RedeliveryPolicyDefinition policy = clause.getRedeliveryPolicyType();
        return clause.getRedeliveryPolicyRef() != null
                || (policy != null
                        && Stream.of(
                                        policy.getRetriesExhaustedLogLevel(),
                                        policy.getRetryAttemptedLogLevel(),
                                        policy.getLogRetryStackTrace(),
                                        policy.getLogStackTrace(),
                                        policy.getLogHandled(),
                                        policy.getLogContinued(),
                                        policy.getLogExhausted(),
                                        policy.getLogExhaustedMessageHistory(),
                                        policy.getLogNewException(),
                                        policy.getLogRetryAttempted(),
                                        policy.getRetryAttemptedLogInterval(),
                                        policy.getLogExhaustedMessageBody())
                                .anyMatch(Objects::nonNull));
    }
}
