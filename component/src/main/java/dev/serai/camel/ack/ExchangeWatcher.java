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

/** Passes on what only Camel's events tell: when units of work, sends and dead letter channels begin and end. */
final class ExchangeWatcher extends EventNotifierSupport implements NonManagedService {

    private final Sagas sagas;

    ExchangeWatcher(Sagas sagas) {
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
            Work.began(exchange);
        } else if (event instanceof ExchangeCompletedEvent || event instanceof ExchangeFailedEvent) {
            Work.ended(exchange);
        } else if (event instanceof ExchangeSendingEvent sending) {
            sending(exchange, sending.getEndpoint());
        } else {
            Scope scope = Scope.of(exchange);
            if (scope != null) {
                notify(scope, exchange, event);
            }
        }
    }

    private void sending(Exchange exchange, Endpoint endpoint) {
        Scope scope = Scope.of(exchange);
        if (scope == null) {
            scope = sagas.adopt(exchange, endpoint);
        }
        if (scope != null) {
            DeadLetterChannelSend.sending(exchange);
            Send.sending(scope, exchange, endpoint);
        }
    }

    private static void notify(Scope scope, Exchange exchange, CamelEvent event) {
        if (event instanceof ExchangeSentEvent sent) {
            DeadLetterChannelSend.sent(exchange);
            Send.sent(scope, exchange, sent.getEndpoint());
        } else if (event instanceof ExchangeFailureHandlingEvent handling && handling.isDeadLetterChannel()) {
            DeadLetterChannelSend.begin(exchange);
        } else if (event instanceof ExchangeFailureHandledEvent handled && handled.isDeadLetterChannel()) {
            DeadLetterChannelSend.end(scope, exchange);
        }
    }
}
