package dev.serai.camel.message;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Timestamp;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.camel.PubsubConstants;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.camel.Message;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.support.DefaultHeaderFilterStrategy;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Attributes to headers, and headers to attributes. */
class HeaderMappingTest extends RouteTestSupport {

    @BeforeEach
    void subscribeToCopies() {
        subscribe("archive", "copies");
    }

    private PubsubMessage send(String options, Map<String, Object> headers) throws InterruptedException {
        camel.start();
        template().sendBodyAndHeaders("pubsub:copies" + options, "order", headers);
        return takeOne("archive");
    }

    private Map<String, String> forward(Map<String, String> attributes, Consumer<RouteDefinition> steps)
            throws Exception {
        start(r -> {
            RouteDefinition route = r.from(BILLING);
            steps.accept(route);
            route.to("pubsub:copies");
        });
        publishWith(attributes);
        return takeOne("archive").getAttributesMap();
    }

    private static Map<String, String> numbered(int count) {
        return Arrays.stream(numbers(count)).collect(Collectors.toMap(n -> "a" + n, n -> n));
    }

    @BackendTest
    void aConsumedMessageCarriesOurHeadersAndGoogles() throws Exception {
        start(r -> r.from(BILLING).process(record));
        String id = publish(message("order").putAttributes("country", "JP").setOrderingKey("ann"))
                .get(0);
        Message in = next().getMessage();

        assertThat(in.getBody()).isEqualTo("order".getBytes(UTF_8));
        assertThat(in.getMessageId()).isEqualTo(id);
        assertThat(in.getMessageTimestamp()).isEqualTo(START.toEpochMilli());
        assertThat(in.getHeaders())
                .containsEntry("country", "JP")
                .containsEntry("CamelPubsubMessageId", id)
                .containsEntry("CamelPubsubPublishTime", START)
                .containsEntry("CamelPubsubDeliveryAttempt", 1)
                .containsEntry("CamelPubsubOrderingKey", "ann")
                .containsEntry("CamelPubsubAttributes", Map.of("country", "JP"))
                .containsEntry("CamelPubsubSubscription", "billing")
                .containsEntry("CamelGooglePubsubMessageId", id)
                .containsEntry("CamelGooglePubsubDeliveryAttempt", 1)
                .containsEntry("CamelGooglePubsubAttributes", Map.of("country", "JP"));
        assertThat(in.getHeader("CamelGooglePubsubPublishTime")).isInstanceOf(Timestamp.class);
        assertThat(in.getHeader("CamelGooglePubsubPublishTime", Instant.class)).isEqualTo(START);
        assertThat(in.getHeader("CamelPubsubPublishTime", Timestamp.class).getSeconds())
                .isEqualTo(START.getEpochSecond());
    }

    @Test
    void noAttributeBecomesAHeaderThatSteersCamel() throws Exception {
        start(r -> r.from(BILLING).process(record));
        Map<String, String> steering = Map.of(
                "CAmelFileName", "x",
                "ORG.APACHE.CAMEL.x", "x",
                "Kafka.OVERRIDE_TOPIC", "x",
                "camelPubsubOrderingKey", "x",
                "googclient_traceparent", "x",
                "X-Goog-Version", "x");
        publishWith(steering);
        Message in = next().getMessage();
        assertThat(in.getHeaders()).doesNotContainValue("x");
        assertThat(in.getHeader(PubsubConstants.ATTRIBUTES)).isEqualTo(steering);
    }

    @Test
    void aRouteSeesWhereARecordCameFromButItsResultDoesNotClaimToBeThatRecord() throws Exception {
        Map<String, String> bridged =
                Map.of("serai.sourceId", "events/a/1", "serai.origin", "b/t/1", "kinesis.streamId", "arn@1");

        assertThat(forward(bridged, route -> route.setHeader("seen")
                        .simple("${header[serai.sourceId]} ${header[kinesis.streamId]}")))
                .isEqualTo(Map.of("seen", "events/a/1 arn@1"));
    }

    @Test
    void provenanceIsPublishedIfItIsAllowed() throws Exception {
        assertThat(send("?allowedHeaders=kinesis.streamId", Map.of("kinesis.streamId", "arn@1", "serai.sourceId", "1"))
                        .getAttributesMap())
                .isEqualTo(Map.of("kinesis.streamId", "arn@1"));
    }

    @Test
    void allowedHeadersPassByName() throws Exception {
        assertThat(send(
                                "?allowedHeaders=authorization,CamelFileName",
                                Map.of("Authorization", "a", "CamelFileName", "f", "Cookie", "c"))
                        .getAttributesMap())
                .isEqualTo(Map.of("Authorization", "a", "CamelFileName", "f"));
    }

    @Test
    void googleNamesPassOnRequestExceptTheReservedOnes() throws Exception {
        assertThat(send("?includeAllGoogleProperties=true", Map.of("x-goog-a", "1", "googclient_b", "2", "google", "3"))
                        .getAttributesMap())
                .containsOnlyKeys("x-goog-a");
    }

    @Test
    void aUsersFilterAddsToTheBuiltInOne() throws Exception {
        DefaultHeaderFilterStrategy filter = new DefaultHeaderFilterStrategy();
        filter.getOutFilter().add("internal");
        camel.getRegistry().bind("mine", filter);
        assertThat(send("?headerFilterStrategy=#mine", Map.of("internal", "x", "Cookie", "x", "country", "JP"))
                        .getAttributesMap())
                .containsOnlyKeys("country");
    }

    @Test
    void valuesWithAPlainTextFormArePublishedAndOtherObjectsAreNot() throws Exception {
        Map<String, Object> headers = new HashMap<>(Map.of(
                "count",
                3,
                "paid",
                true,
                "day",
                DayOfWeek.MONDAY,
                "at",
                START,
                "bytes",
                "é".getBytes(UTF_8),
                "binary",
                new byte[] {(byte) 0xFF},
                "object",
                new Object(),
                "list",
                List.of("a")));
        headers.put("nothing", null);
        assertThat(send("", headers).getAttributesMap())
                .isEqualTo(Map.of(
                        "count", "3", "paid", "true", "day", "MONDAY", "at", "2026-03-04T05:06:07Z", "bytes", "é"));
    }

    @BackendTest
    void aHeaderPastALimitFailsThePublishByName() {
        assertThat(refusal(() -> send("", Map.of("note", "é".repeat(513))))).contains("'note'", "1026", "1024");
        assertThat(refusal(() -> send("", Map.of("n".repeat(257), "x")))).contains("257", "256");
        assertThat(refusal(() -> send("", new HashMap<>(numbered(101))))).contains("101 attributes");
        assertThat(status("archive").backlogMessages()).isZero();
    }

    @Test
    void aMapOfTheRoutesOwnIsPublishedAndHeadersOverrideIt() throws Exception {
        assertThat(send(
                                "",
                                Map.of(
                                        "CamelPubsubAttributes", Map.of("a", "map", "Cookie", "asked for"),
                                        "CamelGooglePubsubAttributes", Map.of("b", "map"),
                                        "a", "header"))
                        .getAttributesMap())
                .isEqualTo(Map.of("a", "header", "b", "map", "Cookie", "asked for"));
        assertThat(refusal(() -> send("", Map.of("CamelPubsubAttributes", "a=b"))))
                .contains("must be a Map");
    }

    @Test
    void whatTheRouteRemovedOrChangedDoesNotComeBack() throws Exception {
        assertThat(forward(
                        Map.of("card", "1234", "CARD", "5678", "state", "new", "STATE", "new", "country", "JP"),
                        route -> route.removeHeader("card").setHeader("state").constant("paid")))
                .hasSize(2)
                .containsEntry("country", "JP")
                .containsValue("paid");
    }

    @BackendTest
    void attributesThatDifferOnlyInCaseAreBothForwarded() throws Exception {
        Map<String, String> twins = Map.of("id", "lower", "ID", "upper");
        assertThat(forward(twins, route -> {})).isEqualTo(twins);
    }

    @Test
    void aBareRouteForwardsTheUsersAttributesAlone() throws Exception {
        assertThat(forward(Map.of("country", "JP", "googclient_traceparent", "s", "Cookie", "c"), route -> {}))
                .isEqualTo(Map.of("country", "JP"));
    }

    @BackendTest
    void aBareRouteKeepsTheOrderingKeyUnlessTheRouteSetsGoogles() throws Exception {
        start(r -> r.from(BILLING)
                .to("pubsub:copies")
                .setHeader("CamelGooglePubsubOrderingKey", r.constant(7))
                .to("pubsub:copies"));
        publish(message("order").setOrderingKey("ann"));
        assertThat(take("archive", 2))
                .extracting(delivery -> delivery.message().getOrderingKey())
                .containsExactly("ann", "7");
    }

    @BackendTest
    void aDeadLetterIsForwardedWithItsReasonUnlessThatWouldPassTheLimit() throws Exception {
        start(r -> {
            r.from(BILLING + "&deadLetterOn=java.io.IOException").throwException(new IOException());
            r.from("pubsub:triage?topic=billing-dead").to("pubsub:copies");
        });
        publishWith(numbered(95));
        assertThat(takeOne("archive").getAttributesMap()).hasSize(100).containsKey(DeadLetterAttributes.ERROR_MESSAGE);
        publishWith(numbered(100));
        awaitEmpty("billing");
        assertThat(takeOne("archive").getAttributesMap()).isEqualTo(numbered(100));
    }
}
