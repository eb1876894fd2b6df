package dev.serai.camel.ack;

import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.WaitForTaskToComplete;
import org.apache.camel.component.seda.SedaEndpoint;
import org.apache.camel.spi.InterceptSendToEndpoint;

/** Begins the sends to {@code seda:}. It is loaded only where the application has that component. */
final class SedaSends {

    private SedaSends() {}

    /** Does nothing for an endpoint of another component. */
    static void begin(Scope scope, Exchange exchange, Endpoint endpoint) {
        Endpoint target =
                endpoint instanceof InterceptSendToEndpoint wrapper ? wrapper.getOriginalEndpoint() : endpoint;
        if (!(target instanceof SedaEndpoint queue)) {
            return;
        }
        if (!waits(exchange, queue)) {
            HandOff.begin(scope, exchange, endpoint, queue);
        } else if (!queue.isMultipleConsumers()) {
            // Multiple consumers give no result back, so the step itself has to hear of their failures.
            Scope.put(exchange, new Send(scope, exchange, endpoint));
        }
    }

    private static boolean waits(Exchange exchange, SedaEndpoint queue) {
        WaitForTaskToComplete wait = exchange.getProperty(
                Exchange.ASYNC_WAIT, queue.getWaitForTaskToComplete(), WaitForTaskToComplete.class);
        return wait == WaitForTaskToComplete.Always
                || (wait == WaitForTaskToComplete.IfReplyExpected
                        && exchange.getPattern().isOutCapable());
    }
}
