package dev.serai.camel.message;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.gax.core.NoCredentialsProvider;
import com.google.api.gax.grpc.GrpcTransportChannel;
import com.google.api.gax.rpc.FixedTransportChannelProvider;
import com.google.api.gax.rpc.TransportChannelProvider;
import com.google.cloud.pubsub.v1.MessageReceiver;
import com.google.cloud.pubsub.v1.Publisher;
import com.google.cloud.pubsub.v1.Subscriber;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.camel.PubsubConstants;
import dev.serai.camel.testing.RouteTestSupport;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.propagation.ContextPropagators;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.opentelemetry2.OpenTelemetryTracer;
import org.apache.camel.support.DefaultExchange;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TracingTest extends RouteTestSupport {

    private static final String ATTRIBUTE = "googclient_traceparent";
    private static final String ONE = "00-" + "1".repeat(32) + "-" + "a".repeat(16) + "-01";
    private static final String OTHER = "00-" + "2".repeat(32) + "-" + "b".repeat(16) + "-01";

    private final InMemorySpanExporter spans = InMemorySpanExporter.create();
    private final OpenTelemetrySdk telemetry = OpenTelemetrySdk.builder()
            .setTracerProvider(SdkTracerProvider.builder()
                    .addSpanProcessor(SimpleSpanProcessor.create(spans))
                    .build())
            .build();
    private ManagedChannel channel;

    @AfterEach
    void closeClients() {
        if (channel != null) {
            channel.shutdownNow();
        }
        telemetry.close();
    }

    @Test
    void aConsumersSpanIsTheChildOfTheProducers() throws Exception {
        traceCamel();
        start(r -> {
            r.from("direct:checkout").to("pubsub:orders");
            r.from(BILLING).process(record);
        });

        template().sendBody("direct:checkout", "order");

        assertChild(span("billing"), span("orders"));
        assertThat(next().getMessage()
                        .getHeader(PubsubConstants.ATTRIBUTES, Map.class)
                        .get(ATTRIBUTE))
                .asString()
                .contains(span("orders").getSpanId());
    }

    @Test
    void eachMessageStaysInItsOwnTraceThroughARouteBetweenTopics() throws Exception {
        traceCamel();
        subscribe("archive", "copies");
        start(r -> r.from(BILLING).to("pubsub:copies"));

        for (String parent : List.of(ONE, OTHER)) {
            publishWith(Map.of(ATTRIBUTE, parent));

            String trace = parent.substring(0, parent.indexOf('-', 3));
            assertThat(takeOne("archive").getAttributesOrThrow(ATTRIBUTE))
                    .startsWith(trace)
                    .isNotEqualTo(parent);
        }
    }

    @Test
    void aRouteContinuesTheTraceOfGooglesPublisher() throws Exception {
        traceCamel();
        component().setListen("127.0.0.1:0");
        start(r -> r.from(BILLING).process(record));
        Publisher publisher = Publisher.newBuilder(topic("orders"))
                .setChannelProvider(transport())
                .setCredentialsProvider(NoCredentialsProvider.create())
                .setOpenTelemetry(telemetry)
                .setEnableOpenTelemetryTracing(true)
                .build();
        try {
            publisher.publish(message("order").build()).get();
        } finally {
            publisher.shutdown();
        }

        assertChild(span("billing"), span("orders create"));
    }

    @Test
    void googlesSubscriberContinuesTheTraceOfARoute() throws Exception {
        traceCamel();
        component().setListen("127.0.0.1:0");
        subscribe("shipping", "orders");
        start(r -> r.from("direct:checkout").to("pubsub:orders"));
        template().sendBody("direct:checkout", "order");
        MessageReceiver receiver = (message, reply) -> reply.ack();
        Subscriber subscriber = Subscriber.newBuilder(subscription("shipping"), receiver)
                .setChannelProvider(transport())
                .setCredentialsProvider(NoCredentialsProvider.create())
                .setOpenTelemetry(telemetry)
                .setEnableOpenTelemetryTracing(true)
                .build();
        subscriber.startAsync().awaitRunning();
        try {
            assertChild(span("shipping subscribe"), span("orders"));
        } finally {
            subscriber.stopAsync().awaitTerminated();
        }
    }

    @Test
    void aRouteWithNoTracerPassesTheContextOn() throws Exception {
        subscribe("archive", "copies");
        start(r -> r.from(BILLING).to("pubsub:copies"));

        publishWith(Map.of(ATTRIBUTE, ONE, "googclient_tracestate", "shop=1"));

        assertThat(takeOne("archive").getAttributesMap())
                .containsEntry(ATTRIBUTE, ONE)
                .containsEntry("googclient_tracestate", "shop=1");
    }

    @Test
    void googlesAttributeOutranksAPlainOneUnlessItIsMalformed() throws Exception {
        start(r -> r.from(BILLING).process(record));

        publishWith(Map.of(ATTRIBUTE, ONE, "traceparent", OTHER, "tracestate", "stale=1"));
        assertThat(next().getMessage().getHeaders())
                .containsEntry("traceparent", ONE)
                .doesNotContainKey("tracestate");

        publishWith(Map.of(ATTRIBUTE, ONE + "\r\nX: y", "traceparent", OTHER));
        assertThat(next().getMessage().getHeaders()).containsEntry("traceparent", OTHER);
    }

    @Test
    void aBatchGivesItsContextToTheElementsThatHaveNone() throws Exception {
        subscribe("archive", "copies");
        camel.start();
        PubsubMessage traced = message("d").putAttributes(ATTRIBUTE, OTHER).build();
        List<Object> batch = List.of(
                element(Map.of()),
                element(Map.of("TraceParent", OTHER)),
                message("c").build(),
                traced);

        template().sendBodyAndHeader("pubsub:copies", batch, "traceparent", ONE);

        assertThat(take("archive", 4))
                .extracting(delivery -> delivery.message().getAttributesOrThrow(ATTRIBUTE))
                .containsExactly(ONE, OTHER, ONE, OTHER);
    }

    @Test
    void aTraceNeverTakesAMessagePastTheLimitOfAttributes() throws Exception {
        subscribe("archive", "copies");
        camel.start();

        assertThat(tracedWithHeaders(98)).hasSize(100).containsKeys(ATTRIBUTE, "traceparent");
        assertThat(tracedWithHeaders(99)).hasSize(100).containsKey(ATTRIBUTE);
        assertThat(tracedWithHeaders(100)).containsOnlyKeys(numbers(100));
    }

    private Map<String, String> tracedWithHeaders(int count) throws InterruptedException {
        Map<String, Object> headers =
                new HashMap<>(Arrays.stream(numbers(count)).collect(toMap(identity(), identity())));
        headers.put("traceparent", ONE);
        template().sendBodyAndHeaders("pubsub:copies", "order", headers);
        return takeOne("archive").getAttributesMap();
    }

    private Message element(Map<String, Object> headers) {
        Exchange exchange = new DefaultExchange(camel);
        exchange.getMessage().setBody("order");
        exchange.getMessage().setHeaders(headers);
        return exchange.getMessage();
    }

    private void traceCamel() {
        camel.getRegistry().bind("tracer", Tracer.class, telemetry.getTracer("camel"));
        camel.getRegistry().bind("w3c", ContextPropagators.create(W3CTraceContextPropagator.getInstance()));
        new OpenTelemetryTracer().init(camel);
    }

    private TransportChannelProvider transport() {
        channel = ManagedChannelBuilder.forAddress(
                        "127.0.0.1", component().activeServer().port())
                .usePlaintext()
                .build();
        return FixedTransportChannelProvider.create(GrpcTransportChannel.create(channel));
    }

    /** Google names a span after its resource. Camel names it pubsub, and gives the resource as its path. */
    private SpanData span(String name) {
        eventually(() -> finished(name).isPresent());
        return finished(name).orElseThrow();
    }

    private Optional<SpanData> finished(String name) {
        return spans.getFinishedSpanItems().stream()
                .filter(span -> span.getName().equals(name)
                        || name.equals(span.getAttributes().get(AttributeKey.stringKey("url.path"))))
                .findFirst();
    }

    private static void assertChild(SpanData child, SpanData parent) {
        assertThat(child.getTraceId()).isEqualTo(parent.getTraceId());
        assertThat(child.getParentSpanId()).isEqualTo(parent.getSpanId());
    }
}
