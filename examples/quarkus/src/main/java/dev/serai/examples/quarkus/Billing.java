package dev.serai.examples.quarkus;

import jakarta.inject.Singleton;
import org.apache.camel.builder.RouteBuilder;

/** Charges each order, and keeps trying for about eight minutes. */
@Singleton
class Billing extends RouteBuilder {

    private final Bank bank;

    Billing(Bank bank) {
        this.bank = bank;
    }

    @Override
    public void configure() {
        from("pubsub:billing?topic=orders&maxDeliveryAttempts=50&maximumBackoff=10s")
                .process(exchange -> bank.charge(exchange.getMessage().getBody(String.class)))
                .id("charge")
                .log("Charged ${body}");
    }
}
