package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.Arrivals;
import dev.serai.benchmarks.Payloads;
import dev.serai.camel.PubsubAcknowledge;
import dev.serai.camel.PubsubConstants;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;

/** The end of a route with {@code ackMode=NONE}, which acks every message but the first. */
final class Holder implements Processor {

    private final Arrivals arrivals;
    private final CompletableFuture<PubsubAcknowledge> held = new CompletableFuture<>();

    Holder(Arrivals arrivals) {
        this.arrivals = arrivals;
    }

    @Override
    public void process(Exchange exchange) {
        PubsubAcknowledge delivery =
                exchange.getMessage().getHeader(PubsubConstants.ACKNOWLEDGE, PubsubAcknowledge.class);
        if (Payloads.numberOf(exchange.getMessage().getBody(byte[].class)) == 0) {
            held.complete(delivery);
        } else {
            delivery.ack();
        }
        arrivals.process(exchange);
    }

    void ackTheFirst() {
        held.join().ack();
    }
}
