package dev.serai.examples.spring;

import org.apache.camel.builder.RouteBuilder;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Places an order every second, and ships each one. */
@SpringBootApplication
public class Shipping {

    /** For Spring. */
    public Shipping() {}

    /** Runs until Ctrl-C. */
    public static void main(String... args) {
        SpringApplication.run(Shipping.class, args);
    }

    @Bean
    RouteBuilder routes(@Value("${shop.open:true}") boolean open) {
        return new RouteBuilder() {
            @Override
            public void configure() {
                from("timer:shop")
                        .autoStartup(open)
                        .setBody(simple("the order of ${date:now:HH:mm:ss}"))
                        .to("pubsub:orders");

                from("pubsub:shipping?topic=orders")
                        .routeId("shipping")
                        .log("Shipped ${body}")
                        .id("ship");
            }
        };
    }
}
