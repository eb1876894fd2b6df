package dev.serai.broker.internal.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.internal.text.Secrets;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a dead letter looks like, where it goes, and which subscription is created to keep one that no other would
 * receive.
 */
public final class DeadLetterRules {

    private static final DateTimeFormatter PUBLISH_TIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSSxxx", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    /** Leaves space for the suffix within the 255 characters of an id. */
    private static final int MAX_BASE_ID_LENGTH = 240;

    private static final String DEAD_SUFFIX = "-dead";

    private static final int MAX_LISTED_SUBSCRIPTIONS = 20;

    private static final List<String> ATTRIBUTES = List.of(
            DeadLetterAttributes.DELIVERY_COUNT,
            DeadLetterAttributes.SUBSCRIPTION,
            DeadLetterAttributes.SUBSCRIPTION_PROJECT,
            DeadLetterAttributes.TOPIC_PUBLISH_TIME,
            DeadLetterAttributes.MESSAGE_ID,
            DeadLetterAttributes.ERROR_MESSAGE);

    private DeadLetterRules() {}

    /** The full name of the subscription that keeps a topic's dead letters. */
    public static String keepingSubscriptionName(String topic) {
        return Names.subscription(Names.project(topic), baseId(topic) + "-kept");
    }

    /** The settings of a new subscription to keep a topic's dead letters, under a name that is not taken. */
    public static Subscription keepingSubscription(String topic, Predicate<String> taken) {
        String name = keepingSubscriptionName(topic);
        for (int n = 2; taken.test(name); n++) {
            name = keepingSubscriptionName(topic) + "-" + n;
        }
        return ResourceRules.checked(
                Subscription.newBuilder().setName(name).setTopic(topic).build());
    }

    /** The topic of a subscription's dead letters. With no policy, that is where an operator's go. */
    public static String topicOf(Subscription source) {
        return source.hasDeadLetterPolicy()
                ? source.getDeadLetterPolicy().getDeadLetterTopic()
                : defaultTopicOf(source.getName());
    }

    /** The full name of the topic for a subscription's dead letters, when nobody has chosen one. */
    public static String defaultTopicOf(String subscription) {
        return Names.topic(Names.project(subscription), baseId(subscription) + DEAD_SUFFIX);
    }

    /**
     * Whether a topic, in any project, has the id that a subscription's dead letters go to by default. The default cuts
     * a very long id short, and a topic that was named in the same way without the cut counts too.
     */
    public static boolean hasDefaultId(String topic, String subscription) {
        String id = Names.id(topic);
        return id.equals(baseId(subscription) + DEAD_SUFFIX) || id.equals(Names.id(subscription) + DEAD_SUFFIX);
    }

    /** The reason of a dead letter that an operator asked for. */
    public static String operatorReason(@Nullable String lastError) {
        return "An operator took it out of the way." + (lastError == null ? "" : " Its last error was: " + lastError);
    }

    /**
     * The subscription from which a redrive takes its letters.
     *
     * @param from the one that was asked for, if any
     * @param candidates those of the {@linkplain #topicOf dead-letter topic}
     */
    public static String holder(Subscription source, @Nullable String from, List<Subscription> candidates) {
        if (source.getName().equals(from)) {
            throw InvalidArguments.invalid("A subscription cannot be redriven from itself.");
        }
        if (from != null) {
            return from;
        }
        if (candidates.size() == 1) {
            return candidates.get(0).getName();
        }
        String topic = Names.id(topicOf(source));
        throw new BrokerException(
                Code.FAILED_PRECONDITION,
                candidates.isEmpty()
                        ? Names.id(source.getName()) + " has no dead letters to return: "
                                + (source.hasDeadLetterPolicy()
                                        ? "its dead-letter topic, " + topic + ", has no subscription."
                                        : "it has no dead-letter policy.")
                        : "The dead-letter topic " + topic
                                + " has several subscriptions, so say which to take the letters from (--from): "
                                + candidates.stream()
                                        .map(Subscription::getName)
                                        .sorted()
                                        .limit(MAX_LISTED_SUBSCRIPTIONS)
                                        .collect(joining(", "))
                                + ".");
    }

    /** Whether this subscription was the last to give up on a message. */
    public static boolean isLetterOf(Subscription source, PubsubMessage message) {
        return namesSource(
                message, source, DeadLetterAttributes.SUBSCRIPTION, DeadLetterAttributes.SUBSCRIPTION_PROJECT);
    }

    /**
     * Whether a redrive of this subscription takes a message from a holder: it was the last to give up on it, or the
     * first. In its own dead-letter topic only the last counts, since another subscription may have failed on a replay
     * of the letter.
     */
    public static boolean returnsTo(Subscription source, Subscription holder, PubsubMessage message) {
        return isLetterOf(source, message)
                || (wasFirst(source, message) && !holder.getTopic().equals(topicOf(source)));
    }

    /**
     * What a subscription had before it gave up on it, with the id that it was published under if the letter tells
     * that. For any but the first to give up, it is the first one's letter.
     */
    public static PubsubMessage original(Subscription source, PubsubMessage letter) {
        String idKey =
                wasFirst(source, letter) ? first(DeadLetterAttributes.MESSAGE_ID) : DeadLetterAttributes.MESSAGE_ID;
        PubsubMessage.Builder original = letter.toBuilder()
                .setMessageId(letter.getAttributesOrDefault(idKey, ""))
                .clearPublishTime();
        letter.getAttributesMap().keySet().stream()
                .filter(name -> name.startsWith(DeadLetterAttributes.PREFIX))
                .forEach(original::removeAttributes);
        if (!wasFirst(source, letter)) {
            for (String name : ATTRIBUTES) {
                copy(letter, first(name), original, name);
            }
        }
        return original.build();
    }

    /** The dead letter of a message: a new message that says where it came from, and why. */
    public static PubsubMessage letter(Subscription source, PubsubMessage original, int attempts, String reason) {
        Instant published = Instant.ofEpochMilli(Timestamps.toMillis(original.getPublishTime()));
        PubsubMessage.Builder letter = original.toBuilder();
        // Only the first source and the last are kept, so a letter that goes round in a circle does not grow.
        if (!original.containsAttributes(first(DeadLetterAttributes.SUBSCRIPTION))) {
            for (String name : ATTRIBUTES) {
                copy(original, name, letter, first(name));
            }
        }
        letter.clearMessageId()
                .clearPublishTime()
                .putAttributes(DeadLetterAttributes.DELIVERY_COUNT, Integer.toString(attempts))
                .putAttributes(DeadLetterAttributes.SUBSCRIPTION, Names.id(source.getName()))
                .putAttributes(DeadLetterAttributes.SUBSCRIPTION_PROJECT, Names.project(source.getName()))
                .putAttributes(DeadLetterAttributes.TOPIC_PUBLISH_TIME, PUBLISH_TIME.format(published))
                .putAttributes(DeadLetterAttributes.MESSAGE_ID, original.getMessageId())
                .putAttributes(DeadLetterAttributes.ERROR_MESSAGE, errorText(reason));
        if (letter.getAttributesCount() == MessageRules.MAX_ATTRIBUTES + 1) {
            // Our own attribute alone must not make a letter too large to publish or forward.
            letter.removeAttributes(DeadLetterAttributes.MESSAGE_ID);
        }
        return letter.build();
    }

    /** A failure's reason as it may be stored: without secrets, and short enough for an attribute. */
    public static String errorText(String reason) {
        // An encoder stops at the last whole character that fits.
        ByteBuffer bytes = ByteBuffer.allocate(MessageRules.MAX_ATTRIBUTE_VALUE_BYTES);
        UTF_8.newEncoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .encode(CharBuffer.wrap(Secrets.mask(reason)), bytes, true);
        return UTF_8.decode(bytes.flip()).toString();
    }

    private static boolean wasFirst(Subscription source, PubsubMessage message) {
        return namesSource(
                message,
                source,
                first(DeadLetterAttributes.SUBSCRIPTION),
                first(DeadLetterAttributes.SUBSCRIPTION_PROJECT));
    }

    private static boolean namesSource(PubsubMessage message, Subscription source, String idKey, String projectKey) {
        return Names.id(source.getName()).equals(message.getAttributesOrDefault(idKey, ""))
                && Names.project(source.getName()).equals(message.getAttributesOrDefault(projectKey, ""));
    }

    private static String first(String attribute) {
        return DeadLetterAttributes.FIRST_PREFIX + attribute.substring(DeadLetterAttributes.PREFIX.length());
    }

    private static void copy(PubsubMessage from, String fromKey, PubsubMessage.Builder to, String toKey) {
        if (from.containsAttributes(fromKey)) {
            to.putAttributes(toKey, from.getAttributesOrThrow(fromKey));
        }
    }

    private static String baseId(String fullName) {
        String id = Names.id(fullName);
        return id.substring(0, Math.min(id.length(), MAX_BASE_ID_LENGTH));
    }
}
