package dev.serai.camel.declare;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.BigQueryConfig;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.JavaScriptUDF;
import com.google.pubsub.v1.MessageStoragePolicy;
import com.google.pubsub.v1.MessageTransform;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.BrokerOptions;
import dev.serai.camel.PubsubConstants;
import dev.serai.camel.testing.RouteTestSupport;
import dev.serai.interop.google.FakeGoogle;
import dev.serai.remote.RemoteBrokerProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a start checks and declares on Google, which has settings that Serai lacks, and drops unread dead letters. */
class GoogleTopologyTest extends RouteTestSupport {

    private static final MessageTransform TRANSFORM = MessageTransform.newBuilder()
            .setJavascriptUdf(JavaScriptUDF.newBuilder().setFunctionName("redact"))
            .build();

    private final FakeGoogle google = new FakeGoogle(clock);

    @TempDir
    Path folder;

    @AfterEach
    void stopGoogle() {
        camel.stop();
        broker.close();
        google.close();
    }

    private void connect(boolean declare) {
        broker.close();
        broker = google.open(
                new RemoteBrokerProvider.Google()::open,
                BrokerOptions.DEFAULTS
                        .withClock(clock)
                        .withDataDirectory(folder)
                        .withDeclare(declare));
        newContext();
    }

    private void declare(String topology) throws IOException {
        connect(true);
        component()
                .setTopology(Files.writeString(folder.resolve("serai.yaml"), topology)
                        .toString());
    }

    @Test
    void pauseOnStopsTheStartByName() {
        connect(true);

        assertThat(refusal(() -> start(r ->
                        r.from(BILLING + "&pauseOn=java.net.ConnectException").process(record))))
                .contains("has pauseOn, but its broker cannot");
    }

    @Test
    void aRetryDelayGivesWayToTheSubscriptionsBackoff() throws Exception {
        connect(true);
        start(r -> r.from(BILLING)
                .process(record)
                .setHeader(PubsubConstants.RETRY_AFTER, r.constant("1h"))
                .process(RouteTestSupport::failFirstAttempt));

        publish("order");

        assertThat(attempt(next())).isEqualTo(1);
        assertThat(attempt(next())).isEqualTo(2);
    }

    private static Topic.Builder topicNamed(String id) {
        return Topic.newBuilder().setName(topic(id));
    }

    private static Subscription.Builder subscriptionTo(String topic, String id) {
        return Subscription.newBuilder().setName(subscription(id)).setTopic(topic(topic));
    }

    private void provideBillingWithDeadLetterTopic() {
        google.create(topicNamed("orders").build());
        google.create(topicNamed("dead").build());
        google.create(subscriptionTo("orders", "billing")
                .setDeadLetterPolicy(DeadLetterPolicy.newBuilder().setDeadLetterTopic(topic("dead")))
                .build());
    }

    @Test
    void aListedTopicKeepsWhatTheFileCannotExpress() throws IOException {
        Topic provided = topicNamed("orders")
                .setKmsKeyName("projects/shop/locations/eu/keyRings/ring/cryptoKeys/key")
                .setMessageStoragePolicy(MessageStoragePolicy.newBuilder().addAllowedPersistenceRegions("europe-west1"))
                .addMessageTransforms(TRANSFORM)
                .putLabels("team", "pay")
                .build();
        google.create(provided);
        declare("topics: {orders: {messageRetentionDuration: 1d}}");
        camel.start();

        assertThat(google.topic(topic("orders")))
                .isEqualTo(provided.toBuilder()
                        .setMessageRetentionDuration(Durations.fromDays(1))
                        .build());
    }

    @Test
    void aListedExportGoesOnAndIsUpdatedOnlyOnce() throws IOException {
        provideExport();
        String topology = "topics: {orders: {subscriptions: {export: {ackDeadlineSeconds: 30}}}}";
        declare(topology);
        camel.start();
        camel.stop();
        declare(topology);
        camel.start();

        Subscription export = google.subscription(subscription("export"));
        assertThat(export.getBigqueryConfig().getTable()).isEqualTo("shop.sales.orders");
        assertThat(export.getLabelsMap()).containsOnlyKeys("team");
        assertThat(export.getAckDeadlineSeconds()).isEqualTo(30);
        assertThat(google.faults().calls())
                .filteredOn(call -> call.startsWith("Update"))
                .containsExactly("UpdateSubscription");
    }

    @Test
    void anExportIsNotTurnedIntoAPush() throws IOException {
        provideExport();
        declare("topics: {orders: {subscriptions: {export: {pushConfig: {pushEndpoint: 'https://shop.example'}}}}}");

        assertThat(refusal(camel::start)).contains("'export' exports to BigQuery or Cloud Storage", "serai.yaml:1:");
        assertThat(google.faults().calls()).noneMatch(call -> call.startsWith("Update"));
    }

    private void provideExport() {
        google.create(topicNamed("orders").setKmsKeyName("key").build());
        google.create(subscriptionTo("orders", "export")
                .setBigqueryConfig(BigQueryConfig.newBuilder().setTable("shop.sales.orders"))
                .putLabels("team", "pay")
                .build());
    }

    @Test
    void aUrisSubscriptionKeepsItsTransform() throws Exception {
        google.create(topicNamed("orders").build());
        google.create(subscriptionTo("orders", "billing")
                .addMessageTransforms(TRANSFORM)
                .build());
        connect(true);
        start(r -> r.from(BILLING + "&ackDeadline=30s").process(record));

        Subscription billing = google.subscription(subscription("billing"));
        assertThat(billing.getMessageTransformsList()).containsExactly(TRANSFORM);
        assertThat(billing.getAckDeadlineSeconds()).isEqualTo(30);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeadLetterTopicWithNoSubscriptionStopsTheStart(boolean declare) {
        provideBillingWithDeadLetterTopic();
        connect(declare);

        assertThat(refusal(() -> start(r -> r.from("pubsub:billing").process(record))))
                .contains("'billing' would be lost", topic("dead"));
    }

    @Test
    void soDoesOneOfTheFile() throws IOException {
        declare("topics: {dead: {}, orders: {subscriptions: {billing: {deadLetterPolicy: {deadLetterTopic: dead}}}}}");

        assertThat(refusal(camel::start)).contains("'billing' would be lost");
    }

    @Test
    void soDoesOneThatOnlyAnotherSubscriptionsDrainReads() {
        connect(true);

        assertThat(refusal(() -> start(r -> {
                    r.from(BILLING + "&deadLetterTopic=dead&deadLetterUri=log:dead")
                            .process(record);
                    r.from("pubsub:archive?topic=orders&deadLetterTopic=dead").process(record);
                })))
                .contains("'archive' would be lost");
    }

    @Test
    void aDrainOrARouteIsReaderEnough() throws Exception {
        connect(true);
        start(r -> {
            r.from(BILLING + "&deadLetterUri=log:dead").process(record);
            r.from("pubsub:archive?topic=orders&maxDeliveryAttempts=5").process(record);
            r.from("pubsub:triage?topic=archive-dead").process(record);
        });

        assertThat(camel.isStarted()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"GetSubscription", "ListTopicSubscriptions"})
    void whatTheCredentialsMayNotReadDoesNotStopTheStart(String method) throws Exception {
        provideBillingWithDeadLetterTopic();
        google.faults().deny(method, "ListSubscriptions");
        connect(false);
        start(r -> r.from("pubsub:billing").process(record));

        assertThat(camel.isStarted()).isTrue();
    }
}
