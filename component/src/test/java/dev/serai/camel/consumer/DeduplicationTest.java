package dev.serai.camel.consumer;

import static dev.serai.camel.testing.Backend.FILE;
import static dev.serai.camel.testing.Backend.KAFKA;
import static dev.serai.camel.testing.Backend.MEMORY;
import static dev.serai.camel.testing.Backend.REMOTE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Capability;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.time.Duration;
import org.apache.camel.Exchange;
import org.junit.jupiter.api.Test;

/** A message whose key was processed is acked without being routed. */
class DeduplicationTest extends RouteTestSupport {

    private static final String BY_ORDER = BILLING + "&deduplicationKey=order";

    private static PubsubMessage.Builder order(String text, String id) {
        return message(text).putAttributes("order", id);
    }

    @BackendTest({MEMORY, FILE, REMOTE})
    void dropsARepeatedAttributeForEachSubscriptionApart() throws Exception {
        start(r -> {
            r.from(BY_ORDER).process(record);
            r.from("pubsub:shipping?topic=orders&deduplicationKey=order").process(record);
        });
        publish(order("first", "1"), order("again", "1"), order("other", "2"));
        awaitEmpty("billing");
        awaitEmpty("shipping");
        assertThat(bodiesSeen()).containsExactlyInAnyOrder("first", "other", "first", "other");
        assertThat(status("billing").duplicates()).isEqualTo(can(Capability.ATOMIC_WRITES) ? 1 : 0);
    }

    @BackendTest(KAFKA)
    void isRefusedByNameWhereItCannotWork() {
        assertThat(refusal(
                        () -> start(r -> r.from(BILLING + "&deduplicate=true").log("order"))))
                .contains("cannot deduplicate");
    }

    @Test
    void takesTheKeyFromAnExpression() throws Exception {
        start(r -> r.from(BILLING + "&deduplicationKey=${bodyAs(String)}").process(record));
        publish("a", "b", "a");
        awaitEmpty("billing");
        assertThat(bodiesSeen()).containsExactly("a", "b");
    }

    @Test
    void messagesWithoutAKeyAreNotDuplicatesOfEachOther() throws Exception {
        start(r -> {
            r.from(BY_ORDER).process(record);
            r.from("pubsub:shipping?topic=orders&deduplicationKey=${header.shop}-${header.order}")
                    .process(record);
        });
        publish(message("a"), message("b"));
        awaitEmpty("billing");
        awaitEmpty("shipping");
        assertThat(bodiesSeen()).containsExactlyInAnyOrder("a", "b", "a", "b");
    }

    @Test
    void messagesWithOnlyPartOfAKeyAreNotDuplicatesOfEachOther() throws Exception {
        start(r -> r.from(BILLING + "&deduplicationKey=${header.shop}-${header.order}")
                .process(record));
        publish(message("a").putAttributes("shop", "kobe"), message("b").putAttributes("shop", "kobe"));
        awaitEmpty("billing");
        assertThat(bodiesSeen()).containsExactly("a", "b");
    }

    @Test
    void thePartsOfAKeyDoNotRunTogether() throws Exception {
        start(r -> r.from(BILLING + "&deduplicationKey=${header.shop}-${bodyAs(String)}")
                .process(record));
        publish(
                message("b-c").putAttributes("shop", "a"),
                message("c").putAttributes("shop", "a-b"),
                message("c").putAttributes("shop", "a-b"));
        awaitEmpty("billing");
        assertThat(bodiesSeen()).containsExactly("b-c", "c");
    }

    @Test
    void binaryBodiesThatReadAlikeAsTextAreDifferentKeys() throws Exception {
        start(r -> r.from(BILLING + "&deduplicationKey=${body}").process(record));
        publish(binary(0x80), binary(0x81), binary(0x80));
        awaitEmpty("billing");
        assertThat(seen)
                .extracting(exchange -> exchange.getMessage().getBody(byte[].class)[0] & 0xFF)
                .containsExactly(0x80, 0x81);
    }

    private static PubsubMessage.Builder binary(int onlyByte) {
        return PubsubMessage.newBuilder().setData(ByteString.copyFrom(new byte[] {(byte) onlyByte}));
    }

    @Test
    void aKeyMayNestFunctions() throws Exception {
        start(r -> r.from(BILLING + "&deduplicationKey=${hash(${body})}").process(record));
        publish("a", "b", "a");
        awaitEmpty("billing");
        assertThat(bodiesSeen()).containsExactly("a", "b");
    }

    @BackendTest({MEMORY, FILE, REMOTE})
    void aKeyThatCannotBeComputedFailsItsMessage() throws Exception {
        start(r -> r.from(BILLING + "&maxDeliveryAttempts=5&deduplicationKey=${mandatoryBodyAs(java.time.Month)}")
                .process(record));
        publish("not a month");
        awaitEmpty("billing");
        assertThat(seen).isEmpty();
        assertThat(reason(takeOne("billing-dead-kept"))).contains(ofLastNack("Month"));
    }

    @BackendTest({MEMORY, FILE, REMOTE})
    void aFailedAttemptDoesNotUseUpItsKey() throws Exception {
        start(r -> r.from(BILLING + "&deduplicate=true").process(record).process(RouteTestSupport::failFirstAttempt));
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1, 2);
    }

    @BackendTest({MEMORY, FILE, REMOTE})
    void aDuplicateOfAKeyInFlightWaitsWithoutHoldingAThread() throws Exception {
        start(r -> r.from(BY_ORDER + "&concurrentConsumers=2")
                .process(record)
                .filter(exchange -> body(exchange).equals("first"))
                .process(blockUntilReleased));
        publish(order("first", "1"));
        next();
        publish(order("again", "1"), order("other", "2"));
        assertThat(body(next())).isEqualTo("other");
        eventually(() -> status("billing").backlogMessages() == 2);

        release.countDown();
        awaitEmpty("billing");
        assertThat(seen).isEmpty();
    }

    @BackendTest({MEMORY, FILE, REMOTE})
    void forgetsAKeyAfterItsRetention() throws Exception {
        start(r -> r.from(BY_ORDER + "&deduplicationRetention=1h").process(record));
        for (String text : new String[] {"first", "too soon", "later"}) {
            publish(order(text, "1"));
            awaitEmpty("billing");
            clock.advance(Duration.ofMinutes(40));
        }
        assertThat(bodiesSeen()).containsExactly("first", "later");
    }

    @BackendTest({MEMORY, FILE, REMOTE})
    void dropsDuplicatesFromABatch() throws Exception {
        start(r -> r.from(BY_ORDER + "&batchSize=3&batchTimeout=50ms")
                .split(r.body())
                .setBody(exchange -> body(exchange.getMessage().getBody(Exchange.class)))
                .process(record));
        publish(order("first", "1"), order("again", "1"), order("other", "2"));
        awaitEmpty("billing");
        assertThat(bodiesSeen()).containsExactly("first", "other");
    }
}
