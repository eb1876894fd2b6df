package dev.serai.camel.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.camel.Consumer;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.spi.ShutdownAware;
import org.junit.jupiter.api.Test;

/** The consumer's batch mode. */
class BatchTest extends RouteTestSupport {

    /** A timeout that no test waits out, so that only a full batch is routed. */
    private static final String FULL_BATCHES_OF_THREE = BILLING + "&batchSize=3&batchTimeout=1h";

    private final List<List<String>> batches = new CopyOnWriteArrayList<>();
    private final Processor recordBatch = exchange ->
            batches.add(items(exchange).stream().map(RouteTestSupport::body).toList());

    @SuppressWarnings("unchecked") // The documented type of a batch.
    private static List<Exchange> items(Exchange exchange) {
        return exchange.getMessage().getBody(List.class);
    }

    @BackendTest
    void waitsForABatchToFill() throws Exception {
        start(r -> r.from(FULL_BATCHES_OF_THREE).process(recordBatch));
        for (String number : numbers(6)) {
            publish(number);
        }
        awaitEmpty("billing");
        assertThat(batches).containsExactly(List.of("0", "1", "2"), List.of("3", "4", "5"));
    }

    @BackendTest
    void routesAShortBatchAtTheTimeout() throws Exception {
        start(r -> r.from(BILLING + "&batchSize=100&batchTimeout=30ms").process(recordBatch));
        publish("only");
        awaitEmpty("billing");
        assertThat(batches).containsExactly(List.of("only"));
    }

    @BackendTest
    void fillsABatchLargerThanTheDefaultFlowControl() throws Exception {
        start(r -> r.from(BILLING + "&batchSize=1500&batchTimeout=1h").process(recordBatch));
        publish(numbers(1500));
        awaitEmpty("billing");
        assertThat(batches).singleElement().isEqualTo(List.of(numbers(1500)));
    }

    @BackendTest
    void retriesOnlyTheItemThatFailedEvenIfTheRouteEmptiesItsList() throws Exception {
        start(r -> r.from(FULL_BATCHES_OF_THREE).routeId("billing").process(exchange -> {
            items(exchange).get(1).setException(new IOException("bad row"));
            items(exchange).clear();
        }));
        publish("a", "b", "c");
        eventually(() -> status("billing").backlogMessages() == 1);
        camel.stop();
        var retry = take("billing", 1).get(0);
        assertThat(retry.message().getData().toStringUtf8()).isEqualTo("b");
        assertThat(retry.attempt()).isEqualTo(2);
    }

    @BackendTest
    void deadLettersOnlyTheFailingMessageOfABatchThatFailsAsAWhole() throws Exception {
        start(r -> r.from(BILLING + "&batchSize=3&batchTimeout=50ms&deadLetterOn=java.io.IOException")
                .process(exchange -> {
                    if (items(exchange).stream().anyMatch(item -> body(item).equals("poison"))) {
                        throw new IOException("bulk write failed");
                    }
                }));
        publish("a", "poison", "c");
        awaitEmpty("billing");
        assertThat(status("billing-dead-kept").backlogMessages()).isEqualTo(1);
        assertThat(takeOne("billing-dead-kept").getData().toStringUtf8()).isEqualTo("poison");
    }

    @BackendTest
    void aStopHandsBackABatchThatIsStillFilling() throws Exception {
        start(r -> r.from(FULL_BATCHES_OF_THREE).routeId("billing").process(recordBatch));
        publish("only");
        Consumer consumer = camel.getRoute("billing").getConsumer();
        eventually(() -> ((ShutdownAware) consumer).getPendingExchangesSize() == 1);
        consumer.stop();
        assertThat(batches).isEmpty();
        assertThat(take("billing", 1).get(0).attempt()).isEqualTo(1);
    }

    @Test
    void aBatchIsPublishedOnwardAsItsMessages() throws Exception {
        subscribe("archive", "copies");
        start(r -> r.from(FULL_BATCHES_OF_THREE).to("pubsub:copies"));
        publish(message("a").putAttributes("n", "1"), message("b").putAttributes("n", "2"), message("c"));
        assertThat(take("archive", 3))
                .extracting(delivery -> delivery.message().getAttributesOrDefault("n", "none"))
                .containsExactly("1", "2", "none");
    }
}
