package dev.serai.examples.plain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.testkit.PubsubTest;
import dev.serai.testkit.TestPubsub;
import org.apache.camel.builder.AdviceWith;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.test.junit5.CamelTestSupport;
import org.junit.jupiter.api.Test;

@PubsubTest
class GreetingsTest extends CamelTestSupport {

    GreetingsTest() {
        testConfiguration().withUseAdviceWith(true);
    }

    @Override
    protected RouteBuilder createRouteBuilder() {
        return new Greetings();
    }

    @Test
    void eachTickIsPrinted(TestPubsub pubsub) throws Exception {
        AdviceWith.adviceWith(context, "greeter", route -> route.replaceFromWith("direct:tick"));
        context.start();

        template.sendBody("direct:tick", null);

        pubsub.assertThatSubscription("printer")
                .hasNothingPending()
                .acked()
                .singleElement()
                .satisfies(greeting -> assertThat(greeting.body()).startsWith("Hello at"));
    }
}
