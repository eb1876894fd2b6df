package dev.serai.benchmarks.scale;

import dev.serai.benchmarks.DeliveryChecker;
import dev.serai.benchmarks.Payloads;
import dev.serai.camel.PubsubAcknowledge;
import dev.serai.camel.PubsubConstants;
import java.util.concurrent.CompletableFuture;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;

/** The last processor of a route with {@code ackMode=NONE}. It acks every message but the first. */
final class AckAllButFirst implements Processor {

    private final DeliveryChecker checker;
    private final CompletableFuture<PubsubAcknowledge> first = new CompletableFuture<>();

    AckAllButFirst(DeliveryChecker checker) {
        this.checker = checker;
    }

    @Override
    public void process(Exchange exchange) {
        PubsubAcknowledge delivery =
                exchange.getMessage().getHeader(PubsubConstants.ACKNOWLEDGE, PubsubAcknowledge.class);
        if (Payloads.numberOf(exchange.getMessage().getBody(byte[].class)) == 0) {
            first.complete(delivery);
        } else {
            delivery.ack();
        }
        checker.process(exchange);
    }

    void ackTheFirst() {
        first.join().ack();
    }
}
