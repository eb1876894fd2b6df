package dev.serai.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.broker.Broker;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.camel.PubsubComponent;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.camel.CamelContext;
import org.apache.camel.Processor;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** Camel contexts that the kit did not create, and whose configuration names another broker. */
class ContextUnderTestTest {

    @TempDir
    static Path data;

    private static CamelContext start(Processor billing) throws Exception {
        CamelContext context = new DefaultCamelContext();
        PubsubComponent component = context.getComponent("pubsub", PubsubComponent.class);
        component.setBroker("file:" + data);
        component.setProject("shop");
        RouteBuilder.addRoutes(context, routes -> routes.from("pubsub:billing?topic=orders")
                .process(billing)
                .to("pubsub:invoices"));
        context.start();
        return context;
    }

    @Nested
    @PubsubTest(topics = "invoices")
    class StartedByTheTest {

        @Test
        void neverOpensTheConfiguredBroker(TestPubsub pubsub) throws Exception {
            try (CamelContext context = start(exchange -> {})) {
                context.createProducerTemplate().sendBody("pubsub:orders", "A-1");

                pubsub.assertThatSubscription("billing").hasAcked("A-1");
                pubsub.assertThatTopic("projects/shop/topics/invoices").hasReceived("A-1");
                assertThat(data).isEmptyDirectory();
            }
        }
    }

    @Nested
    @PubsubTest(topics = "invoices", timeoutSeconds = 1)
    class Stuck {

        @Test
        void failsAndSaysWhoIsBusy(TestPubsub pubsub) throws Exception {
            CountDownLatch bank = new CountDownLatch(1);
            CamelContext context = start(exchange -> bank.await());
            try {
                assertThatThrownBy(() -> pubsub.publish("orders", "A-1").awaitIdle())
                        .isInstanceOf(AssertionError.class)
                        .hasMessageContainingAll("not idle after 1 s", "billing has a message in hand", "Why:");
            } finally {
                bank.countDown();
                context.stop();
            }
        }
    }

    @Nested
    @PubsubTest(topics = "invoices")
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    class SharedByTests {

        private final List<Broker> used = new ArrayList<>();
        private CamelContext context;

        @BeforeAll
        void startOnce() throws Exception {
            context = start(exchange -> {});
        }

        @RepeatedTest(3)
        void movesToEachTestsBroker(TestPubsub pubsub) {
            used.add(pubsub.broker());

            pubsub.publish("orders", "A-1").assertThatTopic("invoices").hasReceived("A-1");
        }

        @AfterAll
        void leavesNoBrokerOpen() {
            context.stop();

            assertThat(used).allMatch(broker -> broker.health().state() == BrokerHealth.State.DOWN);
            assertThat(data).isEmptyDirectory();
        }
    }
}
