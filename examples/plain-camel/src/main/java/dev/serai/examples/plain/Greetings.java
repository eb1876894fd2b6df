package dev.serai.examples.plain;

import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.main.Main;

/** Publishes a greeting every second, and logs each one that its subscription delivers. */
public final class Greetings extends RouteBuilder {

    /** Creates the routes. */
    public Greetings() {}

    @Override
    public void configure() {
        from("timer:greet?delay=0")
                .routeId("greeter")
                .setBody(simple("Hello at ${date:now:HH:mm:ss}"))
                .to("pubsub:greetings");

        from("pubsub:printer?topic=greetings").log("Received message ${header.CamelPubsubMessageId}: ${body}");
    }

    /** Runs until Ctrl-C. */
    public static void main(String... args) throws Exception {
        Main camel = new Main();
        camel.configure().addRoutesBuilder(new Greetings());
        System.exit(camel.run(args));
    }
}
