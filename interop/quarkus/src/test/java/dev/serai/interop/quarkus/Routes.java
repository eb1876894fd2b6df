package dev.serai.interop.quarkus;

import jakarta.inject.Singleton;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.camel.builder.RouteBuilder;

@Singleton
public class Routes extends RouteBuilder {

    final BlockingQueue<String> received = new LinkedBlockingQueue<>();

    @Override
    public void configure() {
        from("direct:outbox").to("pubsub:placed?outbox=#type:javax.sql.DataSource");
        from("direct:transacted")
                .transacted()
                .to("pubsub:placed")
                .to("direct:outbox")
                .filter(body().isEqualTo("refused"))
                .throwException(new IllegalStateException("out of stock"));
        from("pubsub:audit?topic=placed")
                .process(exchange -> received.add(exchange.getMessage().getBody(String.class)));
    }
}
