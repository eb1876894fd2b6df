package dev.serai.benchmarks;

import dev.serai.camel.PubsubComponent;
import java.io.Closeable;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntPredicate;
import java.util.function.ObjIntConsumer;
import org.apache.camel.AsyncProducer;
import org.apache.camel.CamelContext;
import org.apache.camel.Component;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.jspecify.annotations.Nullable;

/**
 * Camel routes with a queue between them. One route goes from {@code direct:in} to the queue, and one from each
 * consumer URI to its processor. Messages are numbered from zero, and each is an exchange of its own.
 */
public final class Pipeline implements Closeable {

    /** How many messages a bulk send leaves unconfirmed at most. */
    public static final int BULK_IN_FLIGHT = 1_000;

    private final CamelContext context = new DefaultCamelContext();
    private final AsyncProducer input;
    private final AtomicInteger sent = new AtomicInteger();
    private final AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
    private ObjIntConsumer<Message> customizer = (message, number) -> {};

    /** Starts all but the consumers. */
    public Pipeline(Component component, String producerUri, Map<String, ? extends Processor> consumers)
            throws Exception {
        this(
                component,
                producerUri,
                routes -> consumers.forEach(
                        (uri, processor) -> routes.from(uri).autoStartup(false).process(processor)));
    }

    /** Starts with these routes in place of the consumers. */
    public Pipeline(Component component, String producerUri, LambdaRouteBuilder otherRoutes) throws Exception {
        context.addComponent(producerUri.substring(0, producerUri.indexOf(':')), component);
        RouteBuilder.addRoutes(context, routes -> {
            routes.from("direct:in").to(producerUri);
            otherRoutes.accept(routes);
        });
        context.start();
        input = context.getEndpoint("direct:in").createAsyncProducer();
        input.start();
    }

    /** A pipeline through the topic {@code orders} to the subscription {@code billing}, with these URI options. */
    public static Pipeline throughSerai(Path data, String options, Processor processor) throws Exception {
        return new Pipeline(pubsub(data), "pubsub:orders", Map.of("pubsub:billing?topic=orders" + options, processor));
    }

    /** The component at its defaults, on a directory. */
    public static PubsubComponent pubsub(Path data) {
        PubsubComponent pubsub = new PubsubComponent();
        pubsub.setBroker("file:" + data);
        return pubsub;
    }

    /** The context that the routes run in. */
    public CamelContext context() {
        return context;
    }

    /** Starts the consumers. */
    public void consume() throws Exception {
        for (var route : context.getRoutes()) {
            context.getRouteController().startRoute(route.getId());
        }
    }

    /** Sets what changes each message, given its number, before it is sent. */
    public void customize(ObjIntConsumer<Message> customizer) {
        this.customizer = customizer;
    }

    /** How many messages have been sent, which is also the next one's number. */
    public int sent() {
        return sent.get();
    }

    /** Sends the next message, and waits for the queue to confirm it. */
    public void send() throws Exception {
        Exchange exchange = next();
        input.process(exchange);
        recordFailure(exchange);
        checkSends();
    }

    /** Sends while the next number passes a test, with at most this many unconfirmed. It then waits for the last. */
    public void sendWhile(IntPredicate more, int inFlight) throws InterruptedException {
        Semaphore permits = new Semaphore(inFlight);
        while (failure.get() == null && more.test(sent())) {
            permits.acquire();
            Exchange exchange = next();
            input.process(exchange, synchronous -> {
                recordFailure(exchange);
                permits.release();
            });
        }
        permits.acquire(inFlight);
        checkSends();
    }

    /** Sends in bulk until this many have been sent in all. */
    public void sendUpTo(int total) throws InterruptedException {
        sendWhile(number -> number < total, BULK_IN_FLIGHT);
    }

    private Exchange next() {
        int number = sent.getAndIncrement();
        Exchange exchange = input.getEndpoint().createExchange();
        exchange.getMessage().setBody(Payloads.numbered(number));
        customizer.accept(exchange.getMessage(), number);
        return exchange;
    }

    private void recordFailure(Exchange done) {
        if (done.isFailed()) {
            failure.set(done.getException());
        }
    }

    private void checkSends() {
        if (failure.get() != null) {
            throw new IllegalStateException("A send failed", failure.get());
        }
    }

    @Override
    public void close() {
        context.stop();
    }
}
