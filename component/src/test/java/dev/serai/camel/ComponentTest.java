package dev.serai.camel;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Broker;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.CamelContextAware;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.console.DevConsole;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckHelper;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.health.HealthCheckRepository;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.impl.health.DefaultHealthCheckRegistry;
import org.apache.camel.spi.ComponentCustomizer;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.PropertyBindingSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The component's own broker, its health, and its place in Camel. */
class ComponentTest extends RouteTestSupport {

    @TempDir
    Path data;

    /** A context that finds the component on the class path, when a route first asks for it. */
    private CamelContext plainContext(LambdaRouteBuilder routes) throws Exception {
        CamelContext context = new DefaultCamelContext();
        context.getRegistry()
                .bind(
                        "data",
                        ComponentCustomizer.forType(PubsubComponent.class, pubsub -> pubsub.setBroker("file:" + data)));
        context.start();
        RouteBuilder.addRoutes(context, routes);
        return context;
    }

    private static Broker brokerOf(CamelContext context) {
        return context.getComponent("pubsub", PubsubComponent.class).activeBroker();
    }

    @Test
    void contextsShareADataDirectoryUntilTheLastStops() throws Exception {
        try (CamelContext reader = plainContext(r -> r.from(BILLING).process(record))) {
            try (CamelContext writer = plainContext(r -> r.from("direct:in").to("pubsub:orders"))) {
                writer.createProducerTemplate().sendBody("direct:in", "first");
            }
            reader.createProducerTemplate().sendBody("pubsub:orders", "second");
            assertThat(List.of(body(next()), body(next()))).containsExactly("first", "second");
        }
    }

    @Test
    void anOrderingKeyMovesOnPastADeadLetterAcrossARestart() throws Exception {
        LambdaRouteBuilder routes = r -> {
            r.from("direct:in")
                    .setHeader(PubsubConstants.ORDERING_KEY, r.simple("${body.charAt(0)}"))
                    .to("pubsub:orders");
            r.from(BILLING + "&messageOrderingEnabled=true&maxDeliveryAttempts=5&maximumBackoff=1ms")
                    .filter(exchange -> body(exchange).equals("A1"))
                    .throwException(new IOException())
                    .end()
                    .process(record);
        };
        Broker closed;
        try (CamelContext first = plainContext(routes)) {
            first.createProducerTemplate().sendBody("direct:in", "A1");
            closed = brokerOf(first);
            eventually(() ->
                    await(closed.subscriptionStatus(subscription("billing"))).deadLettered() == 1);
        }
        assertThat(closed.health().state()).isEqualTo(BrokerHealth.State.DOWN);

        try (CamelContext second = plainContext(routes)) {
            second.createProducerTemplate().sendBody("direct:in", "A2");
            second.createProducerTemplate().sendBody("direct:in", "B1");
            assertThat(List.of(body(next()), body(next()))).containsExactlyInAnyOrder("A2", "B1");
            assertThat(await(brokerOf(second).subscriptionStatus(subscription("billing-dead-kept")))
                            .backlogMessages())
                    .isEqualTo(1);
        }
    }

    @Test
    void leavesABrokerInstanceOpenForItsOwner() {
        camel.start();
        assertThat(component().activeBroker()).isSameAs(broker);
        camel.stop();
        assertThat(broker.health().state()).isEqualTo(BrokerHealth.State.UP);
    }

    @Test
    void refusesABrokerThatComesTooLateToBeUsed() {
        camel.start();
        assertThat(refusal(() -> component().setBroker("memory:"))).contains("before the Camel context starts");
    }

    @Test
    void bindsItsPropertiesAndThoseOfGooglesComponent() {
        PubsubComponent component = new PubsubComponent();
        PropertyBindingSupport.build()
                .withMandatory(true)
                .bind(
                        camel,
                        component,
                        new HashMap<>(Map.of(
                                "broker",
                                "memory:",
                                "endpoint",
                                "x",
                                "authenticate",
                                "false",
                                "publisherCacheSize",
                                "1",
                                "publisherCacheTimeout",
                                "1",
                                "publisherTerminationTimeout",
                                "1",
                                "synchronousPullRetryableCodes",
                                "x")));
        assertThat(component.getBroker()).isEqualTo("memory:");
    }

    @Test
    void healthFollowsTheSubscriptionAndTheBrokerAndShowsNoPassword() throws Exception {
        HealthCheckRegistry registry = new DefaultHealthCheckRegistry(camel);
        camel.getCamelContextExtension().addContextPlugin(HealthCheckRegistry.class, registry);
        for (String id : List.of("consumers", "producers")) {
            HealthCheckRepository repository = (HealthCheckRepository) registry.resolveById(id);
            repository.setEnabled(true);
            registry.register(repository);
        }
        start(r -> {
            r.from(BILLING + "&deadLetterUri=mock://ann:hunter2@host")
                    .routeId("billing")
                    .log("order");
            r.from("direct:in").routeId("in").to("pubsub:orders");
        });
        assertThat(health("consumer:billing").getState()).isEqualTo(HealthCheck.State.UP);
        assertThat(health("consumer:billing").getDetails().toString()).doesNotContain("hunter2");

        await(broker.deleteSubscription(subscription("billing")));
        eventually(() -> health("consumer:billing").getState() == HealthCheck.State.DOWN);
        assertThat(health("consumer:billing").getMessage().orElseThrow()).contains("billing");
        assertThat(health("producer:pubsub:orders").getState()).isEqualTo(HealthCheck.State.UP);

        broker.close();
        assertThat(health("producer:pubsub:orders").getState()).isEqualTo(HealthCheck.State.DOWN);
    }

    private HealthCheck.Result health(String id) {
        return HealthCheckHelper.getHealthCheckRegistry(camel)
                .getCheck(id)
                .orElseThrow()
                .call();
    }

    @Test
    void theDeveloperConsoleShowsEachBacklog() throws Exception {
        start(r -> r.from(BILLING).routeId("invoices").autoStartup(false).log("order"));
        publish("a", "b");
        DevConsole console = PluginHelper.getDevConsoleResolver(camel).resolveDevConsole("pubsub");
        CamelContextAware.trySetCamelContext(console, camel);
        assertThat(console.call(DevConsole.MediaType.TEXT).toString()).contains("routeId: invoices", "backlog: 2");
        assertThat(console.call(DevConsole.MediaType.JSON).toString()).contains("backlog=2");
    }
}
