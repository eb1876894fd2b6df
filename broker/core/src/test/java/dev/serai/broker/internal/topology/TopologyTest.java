package dev.serai.broker.internal.topology;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.Reflection;
import com.google.protobuf.TextFormat;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.internal.rules.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopologyTest {

    private static final String BILLING = "projects/local/subscriptions/billing";
    private static final String ON_ORDERS = "topic: 'projects/local/topics/orders' ";

    /** What a consumer's maxDeliveryAttempts brings with it. */
    private static final String FALLBACKS = """
            retry_policy {minimum_backoff {seconds: 1} maximum_backoff {seconds: 60}}
            dead_letter_policy {dead_letter_topic: 'projects/local/topics/billing-dead' max_delivery_attempts: 7}
            """;

    private static final String ATTEMPTS = "dead_letter_policy.max_delivery_attempts";

    private final Broker broker = Brokers.open("memory:");

    @TempDir
    Path dir;

    @AfterEach
    void close() {
        broker.close();
    }

    @Test
    void takesATtlThatIsWrittenAboveTheRetentionItDependsOn() throws IOException {
        file("""
                topics:
                  orders:
                    subscriptions:
                      billing:
                        expirationPolicy: {ttl: 2d}
                        messageRetentionDuration: 1d
                """).applyTo(broker);

        assertThat(await(broker.getSubscription(BILLING))
                        .getExpirationPolicy()
                        .getTtl()
                        .getSeconds())
                .isEqualTo(2 * 86_400);
    }

    @Test
    void createsWhatTheFileLists() throws IOException {
        file("""
                project: shop
                topics:
                  orders:
                    labels: {year: 2026}
                    subscriptions:
                      audit:
                      billing:
                        ack_deadline_seconds: "30"
                        enableMessageOrdering: True
                        filter: attributes.country = "JP"
                        retryPolicy: {minimumBackoff: 100ms, maximum_backoff: 1m30s}
                        deadLetterPolicy: {deadLetterTopic: orders-dead}
                  orders-dead:
                """).applyTo(broker);

        assertThat(await(broker.getTopic("projects/shop/topics/orders")).getLabelsMap())
                .containsEntry("year", "2026");
        assertThat(await(broker.listSubscriptions("shop"))).containsExactly(parse("""
                        name: 'projects/shop/subscriptions/audit' topic: 'projects/shop/topics/orders'
                        ack_deadline_seconds: 10"""), parse("""
                        name: 'projects/shop/subscriptions/billing' topic: 'projects/shop/topics/orders'
                        ack_deadline_seconds: 30 enable_message_ordering: true filter: 'attributes.country = "JP"'
                        retry_policy {minimum_backoff {nanos: 100000000} maximum_backoff {seconds: 90}}
                        dead_letter_policy {dead_letter_topic: 'projects/shop/topics/orders-dead' max_delivery_attempts: 5}
                        """));
    }

    @ParameterizedTest
    @CsvSource({"600000ms, 600", "600.0s, 600", "10m, 600", "1.5h, 5400", "1h 30m, 5400", "7d, 604800", "7 d, 604800"})
    void readsDurationsAsPeopleWriteThem(String text, long seconds) throws IOException {
        billingInFile("messageRetentionDuration: " + text).applyTo(broker);

        assertThat(stored().getMessageRetentionDuration()).isEqualTo(Durations.fromSeconds(seconds));
    }

    @Test
    void theFileIsTheWholeTruthForWhatItListsButDeletesNothing() throws IOException {
        file("""
                topics:
                  orders:
                    messageRetentionDuration: 1d
                    subscriptions: {billing: {ackDeadlineSeconds: 30, retryPolicy: {}}, audit: {}}
                  other:
                """).applyTo(broker);

        billingInFile("").applyTo(broker);

        assertThat(stored()).isEqualTo(billing(ON_ORDERS + "ack_deadline_seconds: 10"));
        assertThat(await(broker.listSubscriptions("local"))).hasSize(2);
        assertThat(await(broker.listTopics("local"))).hasSize(2).noneMatch(Topic::hasMessageRetentionDuration);
    }

    @Test
    void labelsThatTheFileDoesNotNameStay() throws IOException {
        String labelled = "topics: {orders: {labels: %1$s, subscriptions: {billing: {labels: %1$s}}}}";
        file(labelled.formatted("{team: a, owner: ann}")).applyTo(broker);

        file(labelled.formatted("{team: b}")).applyTo(broker);
        billingInFile("").applyTo(broker);

        Map<String, String> expected = Map.of("team", "b", "owner", "ann");
        assertThat(stored().getLabelsMap()).isEqualTo(expected);
        assertThat(await(broker.getTopic(stored().getTopic())).getLabelsMap()).isEqualTo(expected);
    }

    @Test
    void aConsumerDeclaresItsTopicAndDeadLetterTopic() throws IOException {
        consumer(Topology.empty(), ON_ORDERS + FALLBACKS, "topic," + ATTEMPTS)
                .withTopic("projects/local/topics/extra")
                .applyTo(broker);

        assertThat(stored()).isEqualTo(billing(ON_ORDERS + FALLBACKS + "ack_deadline_seconds: 10"));
        assertThat(topics()).containsExactly("billing-dead", "extra", "orders");
    }

    @Test
    void aConsumerChangesOnlyWhatItGivesAndItsFallbacksOverrideNothing() throws IOException {
        file("""
                topics:
                  dead:
                  orders:
                    labels: {team: a}
                    subscriptions:
                      billing:
                        filter: attributes:a
                        retryPolicy: {minimumBackoff: 0s}
                        deadLetterPolicy: {deadLetterTopic: dead}
                """).applyTo(broker);
        Subscription.Builder expected = stored().toBuilder();
        expected.getDeadLetterPolicyBuilder().setMaxDeliveryAttempts(7);

        consumer(Topology.empty(), FALLBACKS, ATTEMPTS).applyTo(broker);

        assertThat(stored()).isEqualTo(expected.build());
        assertThat(topics()).containsExactly("dead", "orders");
        assertThat(await(broker.getTopic(expected.getTopic())).getLabelsMap()).containsKey("team");
    }

    @ParameterizedTest
    @CsvSource({"minimumBackoff: 2m, 120000, 120000", "maximumBackoff: 50ms, 50, 50", "minimumBackoff: 5s, 5000, 60000"
    })
    void aFallbackBoundGivesWay(String bound, long minimumMillis, long maximumMillis) throws IOException {
        consumer(billingInFile("retryPolicy: {" + bound + "}"), FALLBACKS, ATTEMPTS)
                .applyTo(broker);

        assertThat(stored().getRetryPolicy().getMinimumBackoff()).isEqualTo(Durations.fromMillis(minimumMillis));
        assertThat(stored().getRetryPolicy().getMaximumBackoff()).isEqualTo(Durations.fromMillis(maximumMillis));
    }

    @Test
    void applyingAgainWritesNothing() throws IOException {
        for (Topology start : List.of(Topology.empty(), billingInFile("expirationPolicy: {}, labels: {a: b}"))) {
            Topology topology = consumer(start, ON_ORDERS + FALLBACKS, "topic," + ATTEMPTS);
            topology.applyTo(broker);
            List<String> calls = new ArrayList<>();

            topology.applyTo(observed(calls::add));

            assertThat(calls).isNotEmpty().allMatch(call -> call.matches("list.*|supports"));
        }
    }

    @Test
    void sourcesThatAgreeAreMerged() throws IOException {
        Topology one =
                consumer(billingInFile("ackDeadlineSeconds: 30"), "ack_deadline_seconds: 30", "ack_deadline_seconds");
        consumer(one, ON_ORDERS + "filter: 'attributes:a'", "topic,filter").applyTo(broker);

        assertThat(stored()).isEqualTo(billing(ON_ORDERS + "ack_deadline_seconds: 30 filter: 'attributes:a'"));
    }

    @Test
    void aConflictWithTheFileNamesBothSources() throws IOException {
        Topology file = billingInFile("enableMessageOrdering: false");

        assertThatThrownBy(() -> consumer(file, "enable_message_ordering: true", "enable_message_ordering"))
                .hasMessageContaining("enableMessageOrdering false by " + dir.resolve("serai.yaml") + ":1:")
                .hasMessageContaining("enableMessageOrdering true by pubsub:billing")
                .hasMessageContaining("Make the two agree");
    }

    @Test
    void twoConsumersCanConflictToo() throws IOException {
        Topology first = consumer(Topology.empty(), FALLBACKS, "retry_policy");

        assertThatThrownBy(() -> consumer(first, "retry_policy {minimum_backoff {}}", "retry_policy.minimum_backoff"))
                .hasMessageContainingAll("retryPolicy.minimumBackoff 1s", "retryPolicy.minimumBackoff 0s");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            filter: 'attributes:a'               | filter                  | exists with no filter, but pubsub:billing
            enable_message_ordering: true        | enable_message_ordering | use a new subscription name
            topic: 'projects/local/topics/other' | topic                   | exists with topic 'projects/local/topics/orders'
            ack_deadline_seconds: 1              | ack_deadline_seconds    | (pubsub:billing) is not valid
            """)
    void aChangeThatCannotBeMadeStopsEverything(String options, String mask, String reason) throws IOException {
        billingInFile("").applyTo(broker);
        Topology changed = consumer(file("topics: {fresh: {subscriptions: {first: }}}"), options, mask);

        assertThatThrownBy(() -> changed.applyTo(broker)).hasMessageContaining(reason);
        assertThat(topics()).containsExactly("orders");
    }

    @Test
    void removingAFilterFromTheFileIsAChangeToo() throws IOException {
        billingInFile("filter: 'attributes:a'").applyTo(broker);

        assertThatThrownBy(() -> billingInFile("").applyTo(broker))
                .hasMessageContainingAll("exists with filter 'attributes:a'", "serai.yaml:1:", "gives it no filter");
    }

    @Test
    void withNoTopicTheSubscriptionMustExist() throws IOException {
        file("topics: {orders: {subscriptions: {billings: }}}").applyTo(broker);

        assertThatThrownBy(() -> consumer(Topology.empty(), "", "").applyTo(broker))
                .hasMessageContainingAll("topic=NAME to pubsub:billing", "Did you mean 'billings'?");
    }

    @Test
    void aSubscriptionWhoseTopicWasDeletedCanStillBeConsumed() throws IOException {
        billingInFile("").applyTo(broker);
        await(broker.deleteTopic("projects/local/topics/orders"));

        consumer(Topology.empty(), "ack_deadline_seconds: 20", "ack_deadline_seconds")
                .applyTo(broker);

        assertThat(stored()).isEqualTo(billing("topic: '_deleted-topic_' ack_deadline_seconds: 20"));
        assertThat(topics()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"createTopic", "createSubscription"})
    void toleratesSomeoneElseCreatingTheSameThingsFirst(String overtakenCall) throws IOException {
        Topology rival = billingInFile("");

        billingInFile("ackDeadlineSeconds: 30").applyTo(observed(call -> {
            if (call.equals(overtakenCall)) {
                rival.applyTo(broker);
            }
        }));

        assertThat(stored().getAckDeadlineSeconds()).isEqualTo(30);
    }

    /** The real broker, with a hook that runs just before each call. */
    private Broker observed(Consumer<String> observer) {
        return Reflection.newProxy(Broker.class, (proxy, method, arguments) -> {
            observer.accept(method.getName());
            return method.invoke(broker, arguments);
        });
    }

    private Topology file(String text) throws IOException {
        return Topology.read(Files.writeString(dir.resolve("serai.yaml"), text));
    }

    private Topology billingInFile(String settings) throws IOException {
        return file("topics: {orders: {subscriptions: {billing: {" + settings + "}}}}");
    }

    private static Topology consumer(Topology start, String options, String mask) throws IOException {
        return start.withSubscription(billing(options), FieldMaskUtil.fromString(mask), "pubsub:billing");
    }

    private static Subscription billing(String settings) throws IOException {
        return parse(settings).toBuilder().setName(BILLING).build();
    }

    private static Subscription parse(String text) throws IOException {
        return TextFormat.parse(text, Subscription.class);
    }

    private Subscription stored() {
        return await(broker.getSubscription(BILLING));
    }

    private List<String> topics() {
        return await(broker.listTopics("local")).stream()
                .map(Topic::getName)
                .map(Names::id)
                .toList();
    }
}
