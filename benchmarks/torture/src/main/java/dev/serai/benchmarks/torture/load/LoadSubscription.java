package dev.serai.benchmarks.torture.load;

import static dev.serai.benchmarks.torture.history.Guarantee.EXACTLY_ONCE;
import static dev.serai.benchmarks.torture.history.Guarantee.ORDER;
import static dev.serai.benchmarks.torture.history.Guarantee.ORDERED_REPLAY;
import static dev.serai.benchmarks.torture.history.Guarantee.STORED_ONCE;
import static dev.serai.broker.BrokerException.await;

import com.google.common.collect.Sets;
import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.RetryPolicy;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.Guarantee;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.broker.Broker;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The subscriptions that the load is published to. */
public enum LoadSubscription {
    /** Takes everything, in any order. */
    PLAIN,
    /** Takes everything, each key in order. */
    ORDERED,
    /** Takes everything, exactly once, and is meant for a {@link RecordingGrpcConsumer}. */
    ONCE,
    /** Filters for the red messages. */
    RED,
    /** Filters for the rare messages, and is left until the end, so that some are always waiting on the disk. */
    LATE,
    /** Takes everything. Its consumer nacks each poison message until that is dead-lettered. */
    FUSSY,
    /** Takes the dead letters of {@link #FUSSY}. */
    TRIAGE;

    /** Where the load is published. */
    public static final String TOPIC = "projects/torture/topics/load";

    private static final String DEAD_TOPIC = "projects/torture/topics/dead";

    /** Creates the topics and subscriptions. The history expects all their guarantees, whatever {@code change} does. */
    public static void createAll(Broker broker, History history, UnaryOperator<Subscription.Builder> change) {
        createAll(broker, history, change, Set.of(Guarantee.values()));
    }

    /**
     * The same for subscriptions with several consumers each, where only order can be checked. None is exactly-once.
     */
    public static void createShared(Broker broker, History history) {
        createAll(broker, history, Subscription.Builder::clearEnableExactlyOnceDelivery, Set.of(ORDER));
    }

    private static void createAll(
            Broker broker, History history, UnaryOperator<Subscription.Builder> change, Set<Guarantee> checked) {
        for (String topic : List.of(TOPIC, DEAD_TOPIC)) {
            await(broker.createTopic(Topic.newBuilder().setName(topic).build()));
        }
        for (LoadSubscription subscription : values()) {
            await(broker.createSubscription(
                    change.apply(subscription.settings()).build()));
            history.add(new Event.Subscribed(
                    subscription.id(),
                    Sets.intersection(subscription.guarantees(), checked),
                    subscription == FUSSY ? TRIAGE.id() : ""));
        }
    }

    /** The ids of the subscriptions that must receive a message, worked out without the broker's filters. */
    static List<String> subscriptionsOf(PubsubMessage message) {
        return Stream.of(values())
                .filter(subscription -> switch (subscription) {
                    case RED -> message.getAttributesOrDefault("colour", "").equals("red");
                    case LATE -> message.containsAttributes("rare");
                    case TRIAGE -> false;
                    default -> true;
                })
                .map(LoadSubscription::id)
                .toList();
    }

    /** Its name in a history. */
    public String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Its name at the broker. */
    public String fullName() {
        return "projects/torture/subscriptions/" + id();
    }

    private Set<Guarantee> guarantees() {
        return switch (this) {
            case ORDERED -> Set.of(STORED_ONCE, ORDER, ORDERED_REPLAY);
            case ONCE -> Set.of(STORED_ONCE, EXACTLY_ONCE);
            default -> Set.of(STORED_ONCE);
        };
    }

    private Subscription.Builder settings() {
        Subscription.Builder settings = Subscription.newBuilder()
                .setName(fullName())
                .setTopic(TOPIC)
                .setRetryPolicy(RetryPolicy.newBuilder()
                        .setMinimumBackoff(Durations.fromMillis(10))
                        .setMaximumBackoff(Durations.fromMillis(100)));
        return switch (this) {
            case PLAIN -> settings;
            case ORDERED -> settings.setEnableMessageOrdering(true);
            case ONCE -> settings.setEnableExactlyOnceDelivery(true);
            case RED -> settings.setFilter("attributes.colour = \"red\"");
            case LATE -> settings.setFilter("attributes:rare");
            case FUSSY ->
                settings.setDeadLetterPolicy(DeadLetterPolicy.newBuilder()
                        .setDeadLetterTopic(DEAD_TOPIC)
                        .setMaxDeliveryAttempts(5));
            case TRIAGE -> settings.setTopic(DEAD_TOPIC);
        };
    }
}
