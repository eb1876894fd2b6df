package dev.serai.camel;

import static dev.serai.broker.BrokerException.await;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;

/**
 * Plain Camel with no configuration, which {@link ProcessDeathTest} runs in a JVM of its own. Its arguments are a
 * consumer URI, the milliseconds of work for each message, and whether to exit once the subscription is empty.
 */
final class ChildApplication {

    static final int HALTED = 42;
    /** A line for each message that the route finished, in the working directory. */
    static final String DONE = "done.txt";

    private ChildApplication() {}

    public static void main(String[] args) throws Exception {
        CamelContext camel = new DefaultCamelContext();
        long workMillis = Long.parseLong(args[1]);
        RouteBuilder.addRoutes(camel, r -> r.from(args[0]).process(exchange -> work(exchange, workMillis)));
        camel.start();
        Runtime.getRuntime().addShutdownHook(new Thread(camel::stop));
        if (!Boolean.parseBoolean(args[2])) {
            new CountDownLatch(1).await();
        }
        var broker = camel.getComponent("pubsub", PubsubComponent.class).activeBroker();
        String billing = RouteTestSupport.subscription("billing");
        RouteTestSupport.eventually(
                () -> await(broker.subscriptionStatus(billing)).backlogMessages() == 0);
    }

    private static void work(Exchange exchange, long millis) throws IOException, InterruptedException {
        String body = RouteTestSupport.body(exchange);
        if (body.equals("poison")) {
            // Half way through its neighbours' work.
            Thread.sleep(millis / 2);
            Runtime.getRuntime().halt(HALTED);
        }
        if (body.equals("exits")) {
            exchange.getContext().getShutdownStrategy().setTimeUnit(TimeUnit.MILLISECONDS);
            System.exit(HALTED);
        }
        if (body.equals("halts once") && Path.of("halted").toFile().createNewFile()) {
            // A publish that has returned takes the earlier acks to disk with it.
            exchange.getContext().createProducerTemplate().sendBodyAndHeader("pubsub:orders", "repeat", "order", "1");
            Runtime.getRuntime().halt(HALTED);
        }
        Thread.sleep(millis);
        Files.writeString(Path.of(DONE), body + " " + RouteTestSupport.attempt(exchange) + "\n", CREATE, APPEND);
    }
}
