package dev.serai.routes.pubsub;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.routes.testing.BridgeFixture.eventually;
import static dev.serai.routes.testing.BridgeOutFixture.message;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.PublishAttributes;
import dev.serai.broker.Schemas;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.interop.google.FakeGoogle;
import dev.serai.remote.RemoteBrokerProvider;
import dev.serai.routes.bridge.Origin;
import dev.serai.routes.testing.BridgeFixture;
import dev.serai.routes.testing.SecondSerai;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A message of a topic with a schema has attributes that Google adds itself, and refuses from a publisher. */
class DeliveryAttributesTest {

    private static final String TYPED = "projects/local/topics/typed";
    private static final String CHECKED = "projects/local/subscriptions/checked";
    private static final String TRIAGE = "projects/local/subscriptions/triage";
    private static final String TRACE = "googclient_traceparent";
    private static final PubsubMessage TRACED =
            message("", "7").toBuilder().putAttributes(TRACE, "00-1").build();

    private final FakeGoogle google = new FakeGoogle(BrokerClock.SYSTEM);

    @TempDir
    Path directory;

    private Broker broker;
    private Topology topology;

    @BeforeEach
    void declare() throws IOException {
        broker = google.open(
                new RemoteBrokerProvider.Google()::open,
                BrokerOptions.DEFAULTS.withDataDirectory(directory).withDeclare(true));
        topology = Topology.read(Files.writeString(directory.resolve("typed.yaml"), """
                schemas:
                  number: {type: AVRO, definition: '"int"'}
                topics:
                  typed:
                    schemaSettings: {schema: number, encoding: JSON}
                    subscriptions: {checked: {deadLetterPolicy: {deadLetterTopic: dead}}}
                  dead: {subscriptions: {triage: {}}}
                """));
        topology.applyTo(broker);
    }

    @AfterEach
    void close() {
        broker.close();
        google.close();
    }

    private PubsubMessage delivered() {
        google.publish(TYPED, List.of(TRACED));
        PubsubMessage delivered = google.backlog(CHECKED).get(0);
        assertThat(delivered.getAttributesMap()).containsKey(Schemas.NAME_ATTRIBUTE);
        return delivered;
    }

    @Test
    void aBridgeOutsCopyIsAccepted() {
        google.publish("projects/local/topics/dead", List.of(PubsubCopies.of(delivered(), new Origin("here", TYPED))));

        assertThat(google.backlog(TRIAGE).get(0).getAttributesMap()).containsOnlyKeys(TRACE, Origin.MARK);
    }

    @Test
    void aBridgeInThatRunsOnGooglePublishesIt() throws Exception {
        try (SecondSerai source = new SecondSerai();
                BridgeFixture bridge = new BridgeFixture(directory, broker)) {
            topology.applyTo(source.broker());
            await(source.broker().publish(TYPED, List.of(TRACED)));

            bridge.start("pubsub: {subscription: " + CHECKED + ", options: " + source.options() + "}");

            assertThat(bridge.take(1).get(0).getAttributesMap())
                    .containsKey(TRACE)
                    .doesNotContainKey(Schemas.NAME_ATTRIBUTE);
        }
    }

    @Test
    void itCanBeDeadLetteredAtOnce() throws Exception {
        google.publish(TYPED, List.of(TRACED));
        try (Subscriber subscriber = await(broker.subscribe(CHECKED, SubscriberOptions.DEFAULTS))) {
            subscriber.receive(1, ofSeconds(30)).get(0).deadLetter("It is odd.");
            eventually().until(() -> !google.backlog(TRIAGE).isEmpty());
        }

        assertThat(google.backlog(TRIAGE).get(0).getAttributesMap())
                .containsEntry(DeadLetterAttributes.ERROR_MESSAGE, "It is odd.");
    }

    @Test
    void whatWouldSteerAPublishIsCarriedOnUnderAnotherName() throws Exception {
        google.publish(
                TYPED,
                List.of(TRACED.toBuilder()
                        .putAttributes(PublishAttributes.DELIVER_AT, "soon")
                        .putAttributes(PublishAttributes.DEDUPLICATION_ID, "7")
                        .build()));
        PubsubMessage received = google.backlog(CHECKED).get(0);

        await(broker.publish(
                "projects/local/topics/dead", List.of(PubsubCopies.of(received, new Origin("here", TYPED)))));
        try (Subscriber subscriber = await(broker.subscribe(CHECKED, SubscriberOptions.DEFAULTS))) {
            subscriber.receive(1, ofSeconds(30)).get(0).deadLetter("It is odd.");
            eventually().until(() -> google.backlog(TRIAGE).size() == 2);
        }

        assertThat(google.backlog(TRIAGE)).allSatisfy(copy -> assertThat(copy.getAttributesMap())
                .containsEntry("serai.original.deliverAt", "soon")
                .containsEntry("serai.original.deduplicationId", "7"));
    }

    @Test
    void aRouteCanPublishItAsItCame() {
        PubsubMessage received = delivered().toBuilder()
                .putAttributes("googclient_deliveryattempt", "1")
                .build();
        await(broker.publish("projects/local/topics/dead", List.of(received)));

        assertThat(google.backlog(TRIAGE).get(0).getAttributesMap()).containsOnlyKeys(TRACE);
    }
}
