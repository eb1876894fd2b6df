package dev.serai.camel.deadletter;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.internal.rules.Names;
import dev.serai.camel.PubsubConstants;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.component.mock.MockEndpoint;
import org.apache.camel.util.json.JsonObject;
import org.apache.camel.util.json.Jsoner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Dead-lettering, and {@code deadLetterUri}. */
class DeadLetterTest extends RouteTestSupport {

    private static final String AT_ONCE = "&deadLetterOn=java.io.IOException";

    /** In the project {@code local}. */
    private static final int LONGEST_ID_IN_A_FILTER = 129;

    @TempDir
    Path folder;

    private List<Path> files() throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(Files::isRegularFile).sorted().toList();
        }
    }

    private List<String> subscriptionIds() {
        return await(broker.listSubscriptions("local")).stream()
                .map(Subscription::getName)
                .map(Names::id)
                .toList();
    }

    @BackendTest
    void backsOffAndThenKeepsTheMessageWithItsReason() throws Exception {
        start(r -> r.from(BILLING + "&maxDeliveryAttempts=5")
                .routeId("invoices")
                .process(record)
                .throwException(new IllegalStateException("no such customer")));
        publish("order");
        eventually(() -> seen.size() == 1 && status("billing").inFlight() == 0);
        clock.advance(Duration.ofMillis(900));
        assertThat(status("billing").inFlight()).isZero();
        assertThat(seen).hasSize(1);

        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1, 2, 3, 4, 5);
        assertThat(reason(takeOne("billing-dead-kept")))
                .isEqualTo(ofLastNack("Route invoices failed: java.lang.IllegalStateException: no such customer"));
    }

    @BackendTest
    void keepsPasswordsOutOfTheReason() throws Exception {
        start(r -> r.from(BILLING + AT_ONCE).throwException(new IOException("ftp://ann:hunter2@host is down")));
        publish("order");
        awaitEmpty("billing");
        assertThat(reason(takeOne("billing-dead-kept"))).contains("is down").doesNotContain("hunter2");
    }

    @Test
    void usesAPasswordInTheDeadLetterUriButKeepsItOutOfTheUriThatCamelLogs() throws Exception {
        start(r -> r.from(BILLING + AT_ONCE + "&deadLetterUri=mock://ann:hunter2@host")
                .process(record)
                .throwException(new IOException()));
        publish("order");
        assertThat(next().getFromEndpoint().getEndpointUri())
                .contains("deadLetterUri")
                .doesNotContain("hunter2");
        MockEndpoint target = camel.getEndpoint("mock://ann:hunter2@host", MockEndpoint.class);
        eventually(() -> target.getReceivedCounter() == 1);
    }

    @BackendTest
    void deadLetterOnMatchesASubclassAmongTheCauses() throws Exception {
        start(r -> r.from(BILLING + "&deadLetterOn=java.lang.ArithmeticException, java.io.IOException")
                .process(record)
                .throwException(new UncheckedIOException("lookup", new FileNotFoundException("prices"))));
        publish("order");
        awaitEmpty("billing");
        assertThat(attemptsSeen()).containsExactly(1);
        assertThat(reason(takeOne("billing-dead-kept"))).contains("lookup", "FileNotFoundException: prices");
    }

    @Test
    void deadLetterOnLeavesOtherExceptionsTheirRetries() throws Exception {
        start(r -> r.from(BILLING + AT_ONCE).process(RouteTestSupport::failFirstAttempt));
        publish("order");
        awaitEmpty("billing");
        assertThat(status("billing").deadLettered()).isZero();
    }

    @BackendTest
    void anOrderingKeyMovesOnPastADeadLetter() throws Exception {
        start(r -> r.from(BILLING + "&messageOrderingEnabled=true&maxDeliveryAttempts=5")
                .filter(exchange -> body(exchange).equals("A1"))
                .throwException(new IOException())
                .end()
                .process(record));
        publish(message("A1").setOrderingKey("A"));
        awaitEmpty("billing");
        publish(message("A2").setOrderingKey("A"), message("B1").setOrderingKey("B"));
        awaitEmpty("billing");
        assertThat(bodiesSeen()).containsExactlyInAnyOrder("A2", "B1");
        assertThat(status("billing-dead-kept").backlogMessages()).isEqualTo(1);
    }

    @BackendTest
    void writesTheDataAndTheReasonToAFolderWhateverTheAttributesSay() throws Exception {
        Path rejected = folder.resolve("rejected");
        start(r -> r.from(BILLING + AT_ONCE + "&deadLetterUri=file:" + rejected)
                .routeId("invoices")
                .throwException(new IOException("no \"such\" customer")));
        byte[] data = {(byte) 0xFF, 0, 'a'};
        Map<String, String> attributes =
                Map.of("CamelFileName", "../a", "cAMELoverruleFileName", "b", "note", "two\nlines, {\"é\": [1]}");
        publish(message("").setData(ByteString.copyFrom(data)).putAllAttributes(attributes));
        awaitEmpty("billing");
        awaitEmpty("billing-dead-drain");

        List<Path> files = files();
        assertThat(files).hasSize(2).allMatch(file -> file.getParent().equals(rejected));
        assertThat(files.get(0).getFileName().toString()).matches("billing-20260304T\\d{6}Z-\\w+\\.message");
        assertThat(files.get(0)).hasBinaryContent(data);
        assertThat(files.get(1).toString()).isEqualTo(files.get(0).toString().replace(".message", ".reason.json"));
        JsonObject reason = (JsonObject) Jsoner.deserialize(Files.readString(files.get(1)));
        assertThat(reason.getString("reason"))
                .isEqualTo("Route invoices failed: java.io.IOException: no \"such\" customer");
        assertThat(reason.getInteger("attempts")).isEqualTo(1);
        assertThat(reason.get("attributes")).isEqualTo(attributes);
        assertThat(subscriptionIds()).containsExactly("billing", "billing-dead-drain");
    }

    @Test
    void aFileNameOptionDoesNotMakeTheReasonAndTheDataOneFile() throws Exception {
        start(r -> r.from(BILLING + AT_ONCE + "&deadLetterUri=RAW(file:" + folder + "?fileName=all&fileExist=Append)")
                .throwException(new IOException()));
        publish("a", "b");
        awaitEmpty("billing");
        awaitEmpty("billing-dead-drain");
        assertThat(folder.resolve("all")).content().isIn("ab", "ba");
        assertThat(files()).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"fileName=rejected.json", "fileName=${header.orderId}.json", "fileName=x&fileExist=Ignore"})
    void refusesAFileNameUnderWhichOneDeadLetterWouldReplaceAnother(String options) {
        assertThat(refusal(() -> start(r -> r.from(BILLING + "&deadLetterUri=RAW(file:" + folder + "?" + options + ")")
                        .log("order"))))
                .contains("fileName", "${file:name}", "fileExist=Append");
    }

    @Test
    void aFileNameMayBuildOnTheDeadLettersOwn() throws Exception {
        start(r -> r.from(BILLING + AT_ONCE + "&deadLetterUri=RAW(file:" + folder + "?fileName=${file:name}.txt)")
                .throwException(new IOException()));
        publish("a", "b");
        awaitEmpty("billing");
        awaitEmpty("billing-dead-drain");
        assertThat(files()).filteredOn(file -> file.toString().endsWith(".txt")).hasSize(2);
    }

    @Test
    void givesAnEndpointTheReasonButNoHeaderOfThePublishersChoosing() throws Exception {
        start(r -> {
            r.from(BILLING + AT_ONCE + "&deadLetterUri=direct:rejected").throwException(new IOException("bad"));
            r.from("direct:rejected").process(record);
        });
        publishWith(Map.of("To", "elsewhere"));
        Exchange letter = next();
        assertThat(letter.getMessage().getHeaders()).doesNotContainKey("To");
        assertThat(letter.getMessage().getHeader(DeadLetterAttributes.ERROR_MESSAGE, String.class))
                .endsWith("bad");
        assertThat(letter.getMessage()
                        .getHeader(PubsubConstants.ATTRIBUTES, Map.class)
                        .get("To"))
                .isEqualTo("elsewhere");
    }

    @Test
    void givesAnotherTopicTheAttributesToo() throws Exception {
        subscribe("triage", "rejected");
        start(r -> r.from(BILLING + AT_ONCE + "&deadLetterUri=pubsub:rejected").throwException(new IOException("bad")));
        publishWith(Map.of("country", "JP"));
        PubsubMessage letter = takeOne("triage");
        assertThat(letter.getAttributesMap()).containsEntry("country", "JP");
        assertThat(reason(letter)).endsWith("bad");
    }

    @BackendTest
    void keepsADeadLetterUntilItsEndpointTakesIt() throws Exception {
        AtomicInteger tries = new AtomicInteger();
        start(r -> {
            r.from(BILLING + AT_ONCE + "&deadLetterUri=direct:rejected").throwException(new IOException());
            r.from("direct:rejected")
                    .filter(exchange -> tries.incrementAndGet() <= 7)
                    .throwException(new IOException("down"))
                    .end()
                    .process(record);
        });
        publish("order");
        awaitEmpty("billing");
        awaitEmpty("billing-dead-drain");
        assertThat(bodiesSeen()).containsExactly("order");
    }

    @BackendTest
    void drainsOnlyItsOwnDeadLettersFromASharedTopic() throws Exception {
        String shared = AT_ONCE + "&deadLetterTopic=failures";
        start(r -> {
            r.from(BILLING + shared + "&deadLetterUri=direct:rejected").throwException(new IOException());
            r.from("pubsub:shipping?topic=orders" + shared).throwException(new IOException());
            r.from("direct:rejected").process(record);
        });
        publish("order");
        awaitEmpty("billing");
        awaitEmpty("shipping");
        awaitEmpty("failures-billing-drain");

        assertThat(seen)
                .extracting(letter -> letter.getMessage().getHeader(DeadLetterAttributes.SUBSCRIPTION))
                .containsExactly("billing");
        assertThat(status("failures-kept").backlogMessages()).isPositive();
    }

    @BackendTest
    void drainsTheDeadLettersThatWereKeptBeforeItWasGiven() throws Exception {
        start(r -> r.from(BILLING + AT_ONCE).throwException(new IOException()));
        publish("old");
        awaitEmpty("billing");
        camel.stop();

        newContext();
        start(r -> {
            r.from(BILLING + AT_ONCE + "&deadLetterUri=direct:rejected").throwException(new IOException());
            r.from("direct:rejected").process(record);
        });
        publish("new");
        awaitEmpty("billing");
        awaitEmpty("billing-dead-kept");
        assertThat(bodiesSeen()).containsExactly("old", "new");
        assertThat(subscriptionIds()).containsExactly("billing", "billing-dead-kept");
    }

    @BackendTest
    void drainsASubscriptionWhoseIdIsTooLongForAFilterAlsoAfterARestart() throws Exception {
        String id = "b".repeat(LONGEST_ID_IN_A_FILTER + 1);
        for (String order : List.of("first", "second")) {
            newContext();
            start(r -> {
                r.from("pubsub:" + id + "?topic=orders" + AT_ONCE + "&deadLetterUri=direct:rejected")
                        .throwException(new IOException());
                r.from("direct:rejected").process(record);
            });
            publish(order);
            awaitEmpty(id);
            awaitEmpty(id + "-dead-drain");
            camel.stop();
        }
        assertThat(bodiesSeen()).containsExactly("first", "second");
        assertThat(subscriptionIds()).containsExactly(id, id + "-dead-drain");
    }

    @Test
    void aDrainHasItsFilterUpToTheLongestIdThatFits() throws Exception {
        String id = "b".repeat(LONGEST_ID_IN_A_FILTER);
        start(r ->
                r.from("pubsub:" + id + "?topic=orders&deadLetterUri=log:dead").log("order"));
        assertThat(stored(id + "-dead-drain").getFilter()).contains(id).hasSize(256);
    }

    @Test
    void refusesASharedTopicIfTheIdIsTooLongForAFilter() {
        String id = "b".repeat(LONGEST_ID_IN_A_FILTER + 2);
        assertThat(refusal(() -> start(r -> {
                    r.from(BILLING + "&deadLetterTopic=failures").log("order");
                    r.from("pubsub:" + id + "?topic=orders&deadLetterTopic=failures&deadLetterUri=log:dead")
                            .log("order");
                })))
                .contains("deadLetterUri", "shared topic failures", "too long by 2 characters");
    }

    @Test
    void refusesIdsThatAreTooLongTogetherToNameTheDrain() {
        String uri = BILLING + "&deadLetterUri=log:dead&deadLetterTopic=" + "f".repeat(242);
        assertThat(refusal(() -> start(r -> r.from(uri).log("order"))))
                .contains("deadLetterUri", "256 characters", "deadLetterTopic with a shorter id");
    }

    @Test
    void refusesADeadLetterUriThatWouldLoop() {
        assertThat(refusal(() -> start(r ->
                        r.from(BILLING + "&deadLetterUri=pubsub:billing-dead").log("order"))))
                .contains("would loop");
    }

    @Test
    void refusesADeadLetterUriThatNamesNoComponent() {
        assertThat(refusal(() -> start(
                        r -> r.from(BILLING + "&deadLetterUri=fiel:rejected").log("order"))))
                .contains("fiel");
    }
}
