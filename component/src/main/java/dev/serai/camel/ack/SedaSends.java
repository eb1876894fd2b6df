package dev.serai.camel.ack;

import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.WaitForTaskToComplete;
import org.apache.camel.component.seda.SedaEndpoint;
import org.apache.camel.spi.AutoMockInterceptStrategy;
import org.apache.camel.spi.InterceptSendToEndpoint;
import org.apache.camel.support.EndpointHelper;

/** Creates the scopes of sends to {@code seda:}. This class is loaded only if the application has that component. */
final class SedaSends {

    private SedaSends() {}

    /**
     * Does nothing for an endpoint of another component.
     *
     * @param target what the endpoint leads to, if it is a reference or is intercepted
     */
    static void begin(AckScope scope, Exchange exchange, Endpoint endpoint, Endpoint target) {
        if (!(target instanceof SedaEndpoint queue) || isSkipped(endpoint) || isReplacedByMock(queue)) {
            return;
        }
        if (!waits(exchange, queue)) {
            QueuedSendScope.begin(scope, exchange, endpoint, queue);
            return;
        }
        AckScope.put(exchange, new SendScope(scope, exchange, endpoint) {
            @Override
            void copyFailed(Exchange copy, ExchangeFailure failure) {
                // Multiple consumers give no result back.
                if (isOneOfMany(copy)) {
                    scope.copyFailed(copy, failure);
                }
            }
        });
    }

    /**
     * Whether a queue made this copy for one of its multiple consumers. The sender cannot tell, because only the
     * consumers' URIs need have that option.
     */
    static boolean isOneOfMany(Exchange copy) {
        return copy.getFromEndpoint() instanceof SedaEndpoint queue && queue.isMultipleConsumers();
    }

    private static boolean isSkipped(Endpoint endpoint) {
        return endpoint instanceof InterceptSendToEndpoint intercepted
                && intercepted.isSkip()
                && intercepted.getOnWhen() == null;
    }

    /** A mock keeps a copy too, which would be taken for the queue's. */
    private static boolean isReplacedByMock(SedaEndpoint queue) {
        CamelContext context = queue.getCamelContext();
        for (AutoMockInterceptStrategy mock : context.getCamelContextExtension().getAutoMockInterceptStrategies()) {
            if (mock.isSkip()
                    && (mock.getPattern() == null
                            || EndpointHelper.matchEndpoint(context, queue.getEndpointUri(), mock.getPattern()))) {
                return true;
            }
        }
        return false;
    }

    private static boolean waits(Exchange exchange, SedaEndpoint queue) {
        WaitForTaskToComplete wait = exchange.getProperty(
                Exchange.ASYNC_WAIT, queue.getWaitForTaskToComplete(), WaitForTaskToComplete.class);
        return wait == WaitForTaskToComplete.Always
                || (wait == WaitForTaskToComplete.IfReplyExpected
                        && exchange.getPattern().isOutCapable());
    }
}
