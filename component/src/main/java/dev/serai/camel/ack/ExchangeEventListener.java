package dev.serai.camel.ack;

import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.NonManagedService;
import org.apache.camel.spi.CamelEvent;
import org.apache.camel.spi.CamelEvent.ExchangeCompletedEvent;
import org.apache.camel.spi.CamelEvent.ExchangeCreatedEvent;
import org.apache.camel.spi.CamelEvent.ExchangeEvent;
import org.apache.camel.spi.CamelEvent.ExchangeFailedEvent;
import org.apache.camel.spi.CamelEvent.ExchangeFailureHandledEvent;
import org.apache.camel.spi.CamelEvent.ExchangeFailureHandlingEvent;
import org.apache.camel.spi.CamelEvent.ExchangeSendingEvent;
import org.apache.camel.spi.CamelEvent.ExchangeSentEvent;
import org.apache.camel.support.EventNotifierSupport;

/**
 * Tells the {@link AckScope}s what only Camel's events show: when units of work, sends and sends to a dead letter
 * channel begin and end.
 */
final class ExchangeEventListener extends EventNotifierSupport implements NonManagedService {

    private final OpenSagas sagas;

    ExchangeEventListener(OpenSagas sagas) {
        this.sagas = sagas;
        setIgnoreCamelContextEvents(true);
        setIgnoreRouteEvents(true);
        setIgnoreServiceEvents(true);
        setIgnoreStepEvents(true);
        setIgnoreExchangeRedeliveryEvents(true);
        setIgnoreExchangeAsyncProcessingStartedEvents(true);
    }

    @Override
    public void notify(CamelEvent event) {
        if (!(event instanceof ExchangeEvent about)) {
            return;
        }
        Exchange exchange = about.getExchange();
        if (event instanceof ExchangeCreatedEvent) {
            WorkScope.began(exchange);
        } else if (event instanceof ExchangeCompletedEvent || event instanceof ExchangeFailedEvent) {
            WorkScope.ended(exchange);
        } else if (event instanceof ExchangeSendingEvent sending) {
            sending(exchange, sending.getEndpoint());
        } else {
            AckScope scope = AckScope.of(exchange);
            if (scope != null) {
                notify(scope, exchange, event);
            }
        }
    }

    private void sending(Exchange exchange, Endpoint endpoint) {
        AckScope scope = AckScope.of(exchange);
        if (scope == null) {
            scope = sagas.attachAction(exchange, endpoint);
        }
        if (scope != null) {
            DeadLetterChannelSend.sending(exchange);
            SendScope.sending(scope, exchange, endpoint);
        }
    }

    private static void notify(AckScope scope, Exchange exchange, CamelEvent event) {
        if (event instanceof ExchangeSentEvent sent) {
            DeadLetterChannelSend.sent(exchange);
            SendScope.sent(scope, exchange, sent.getEndpoint());
        } else if (event instanceof ExchangeFailureHandlingEvent handling && handling.isDeadLetterChannel()) {
            DeadLetterChannelSend.begin(exchange);
        } else if (event instanceof ExchangeFailureHandledEvent handled && handled.isDeadLetterChannel()) {
            DeadLetterChannelSend.end(scope, exchange);
        }
    }
}
