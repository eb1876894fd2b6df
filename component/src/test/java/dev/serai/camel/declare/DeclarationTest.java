package dev.serai.camel.declare;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.rules.Names;
import dev.serai.camel.testing.BackendTest;
import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.camel.Route;
import org.apache.camel.builder.LambdaRouteBuilder;
import org.apache.camel.support.RoutePolicySupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What URIs and the topology file declare, and when. */
class DeclarationTest extends RouteTestSupport {

    /** The first route publishes the moment it starts, before Camel has got to the consumers. */
    private final LambdaRouteBuilder eagerPublisherFirst = r -> {
        r.from("direct:in")
                .routePolicy(new RoutePolicySupport() {
                    @Override
                    public void onStart(Route route) {
                        publish("early");
                    }
                })
                .log("in");
        r.from("direct:out").to("pubsub:orders");
        r.from("pubsub:audit?topic={{topic:orders}}").autoStartup(false).log("audit");
        r.from(BILLING).process(record);
    };

    @TempDir
    Path folder;

    private void useTopology(String yaml) throws IOException {
        component()
                .setTopology(
                        Files.writeString(folder.resolve("serai.yaml"), yaml).toString());
    }

    private void restartWith(String uri) throws Exception {
        camel.stop();
        newContext();
        start(r -> r.from(uri).process(record));
    }

    private void assertEveryConsumerGotTheEarlyMessage() throws InterruptedException {
        assertThat(body(next())).isEqualTo("early");
        assertThat(status("audit").backlogMessages()).isEqualTo(1);
    }

    @BackendTest
    void everySubscriptionExistsBeforeAnyRouteStarts() throws Exception {
        start(eagerPublisherFirst);
        assertEveryConsumerGotTheEarlyMessage();
    }

    @Test
    void soDoThoseOfRoutesAddedToARunningContext() throws Exception {
        camel.start();
        start(eagerPublisherFirst);
        assertEveryConsumerGotTheEarlyMessage();
    }

    @Test
    void aTemplatedRouteDeclaresItsSubscription() throws Exception {
        start(r -> r.routeTemplate("reader")
                .templateParameter("name")
                .from("pubsub:{{name}}?topic=orders")
                .process(record));
        camel.addRouteFromTemplate("billing", "reader", Map.of("name", "billing"));
        publish("order");
        assertThat(body(next())).isEqualTo("order");
    }

    @Test
    void aRouteWhosePreconditionFailsLeavesNoSubscriptionToFill() throws Exception {
        start(r -> r.from(BILLING).precondition("'on' == 'off'").log("order"));
        assertThat(await(broker.listSubscriptions("local"))).isEmpty();
    }

    @BackendTest
    void aUriSetsEachFieldOfItsSubscription() throws Exception {
        start(r -> r.from("pubsub:shop:billing?topic=orders&filter=attributes.country = \"JP\""
                        + "&messageOrderingEnabled=true&ackDeadline=1m&minimumBackoff=100ms&maximumBackoff=2s"
                        + "&maxDeliveryAttempts=7&deadLetterTopic=failures")
                .log("order"));
        Subscription stored = await(broker.getSubscription(Names.subscription("shop", "billing")));
        assertThat(stored.getTopic()).isEqualTo("projects/shop/topics/orders");
        assertThat(stored.getFilter()).isEqualTo("attributes.country = \"JP\"");
        assertThat(stored.getEnableMessageOrdering()).isTrue();
        assertThat(stored.getAckDeadlineSeconds()).isEqualTo(60);
        assertThat(stored.getRetryPolicy().getMinimumBackoff()).isEqualTo(Durations.fromMillis(100));
        assertThat(stored.getRetryPolicy().getMaximumBackoff().getSeconds()).isEqualTo(2);
        assertThat(stored.getDeadLetterPolicy().getMaxDeliveryAttempts()).isEqualTo(7);
        assertThat(stored.getDeadLetterPolicy().getDeadLetterTopic()).isEqualTo("projects/shop/topics/failures");
    }

    @ParameterizedTest
    @CsvSource({
        "maxDeliveryAttempts=5",
        "deadLetterTopic=billing-dead",
        "deadLetterUri=log:dead",
        "deadLetterOn=java.io.IOException"
    })
    void anyDeadLetterOptionBringsTheRest(String option) throws Exception {
        start(r -> r.from(BILLING + "&" + option).log("order"));
        Subscription stored = stored("billing");
        assertThat(stored.getDeadLetterPolicy().getDeadLetterTopic()).isEqualTo(topic("billing-dead"));
        assertThat(stored.getDeadLetterPolicy().getMaxDeliveryAttempts()).isEqualTo(5);
        assertThat(stored.getRetryPolicy().getMinimumBackoff().getSeconds()).isEqualTo(1);
        assertThat(stored.getRetryPolicy().getMaximumBackoff().getSeconds()).isEqualTo(60);
    }

    @BackendTest
    void aUriChangesOnlyTheFieldsThatItGives() throws Exception {
        restartWith(BILLING + "&filter=attributes:a&ackDeadline=30s&deadLetterTopic=failures&minimumBackoff=5s");
        Subscription.Builder expected = stored("billing").toBuilder();
        expected.getDeadLetterPolicyBuilder().setMaxDeliveryAttempts(9);

        restartWith("pubsub:billing?maxDeliveryAttempts=9");
        assertThat(stored("billing")).isEqualTo(expected.build());
    }

    @BackendTest
    void aChangeThatNeedsANewSubscriptionStopsTheStartAndLosesNothing() throws Exception {
        restartWith(BILLING);
        camel.stop();
        publish("order");
        assertThat(refusal(() -> restartWith(BILLING + "&filter=attributes:a"))).contains("billing", "filter");
        assertThat(status("billing").backlogMessages()).isEqualTo(1);
    }

    @BackendTest
    void theTopologyFileGivesTheProjectAndTheDeadLetterTopicToDrain() throws Exception {
        useTopology("""
                project: shop
                topics:
                  failures: {}
                  orders:
                    subscriptions:
                      billing:
                        deadLetterPolicy: {deadLetterTopic: failures}
                """);
        start(r -> {
            r.from("pubsub:billing?deadLetterOn=java.io.IOException&deadLetterUri=direct:rejected")
                    .throwException(new IOException());
            r.from("direct:rejected").process(record);
        });
        template().sendBody("pubsub:shop:orders", "order");
        assertThat(body(next())).isEqualTo("order");
        assertThat(await(broker.listTopics("shop"))).hasSize(2);
    }

    @Test
    void aUriThatContradictsTheFileStopsTheStart() throws Exception {
        useTopology("topics: {orders: {subscriptions: {billing: {ackDeadlineSeconds: 20}}}}");
        assertThat(refusal(() -> start(r -> r.from(BILLING + "&ackDeadline=30s").log("order"))))
                .contains("serai.yaml", "pubsub:billing", "20", "30");
    }

    @BackendTest
    void aLaterRouteMayNotContradictARunningOneButMayReplaceIt() throws Exception {
        start(r -> r.from(BILLING + "&ackDeadline=20s").routeId("billing").log("order"));
        assertThat(refusal(() -> start(r -> r.from(BILLING + "&ackDeadline=30s").log("order"))))
                .contains("20", "30");

        start(r -> r.from(BILLING + "&ackDeadline=40s").routeId("billing").log("order"));
        assertThat(stored("billing").getAckDeadlineSeconds()).isEqualTo(40);
    }

    @BackendTest
    void aMissingSubscriptionSaysHowToDeclareIt() {
        assertThat(refusal(() -> start(r -> r.from("pubsub:billing").log("order"))))
                .contains("billing", "topic");
    }

    @Test
    void acceptsTheUriOfAGooglePubsubRoute() throws Exception {
        component().setProject("shop");
        start(r -> {
            r.from("pubsub:local:billing:first?topic=orders&ackMode=AUTO&synchronousPull=true&maxMessagesPerPoll=10"
                            + "&maxAckExtensionPeriod=600&authenticate=false&serviceAccountKey=key.json&loggerId=x")
                    .process(record);
            r.from("direct:in").to("pubsub:local:orders?messageOrderingEnabled=true&pubsubEndpoint=x&retry=#none");
        });
        template().sendBody("direct:in", "order");
        assertThat(body(next())).isEqualTo("order");
    }

    @ParameterizedTest
    @CsvSource({
        "ackDeadline=30, as in 30s",
        "ackDeadline=10500ms, whole seconds",
        "maxDeliveryAttempts=0, from 5 to 100",
        "concurrentConsumers=0, concurrentConsumers must be at least 1",
        "maxOutstandingMessages=0, maxOutstandingMessages must be at least 1",
        "batchSize=-1, batchSize",
        "batchTimeout=1s, batchTimeout needs batchSize",
        "deduplicationRetention=0, deduplicationRetention",
        "deadLetterOn=IOException, give a full name",
        "deadLetterOn=java.lang.String, no exception class",
        "serializer=#mine, marshal()",
        "maxDeliveryAtempts=5, maxDeliveryAtempts"
    })
    void aWrongOptionStopsTheStart(String option, String explanation) {
        assertThat(refusal(() -> start(r -> r.from(BILLING + "&" + option).log("order"))))
                .contains(explanation);
    }
}
