package dev.serai.broker.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.DeadLetterAttributes;
import dev.serai.broker.text.Secrets;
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

/** What a dead letter looks like, and what keeps one that no subscription would receive. */
public final class DeadLetterRules {

    private static final DateTimeFormatter PUBLISH_TIME = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSSxxx", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    /** Leaves room for the suffix within the 255 characters of an id. */
    private static final int MAX_STEM = 240;

    private static final int MAX_NAMED = 20;

    private DeadLetterRules() {}

    /** The full name of the subscription that keeps a topic's dead letters. */
    public static String keeperOf(String topic) {
        return Names.subscription(Names.project(topic), stem(topic) + "-kept");
    }

    /** The settings of a new subscription to keep a topic's dead letters, under a name that is not taken. */
    public static Subscription keeper(String topic, Predicate<String> taken) {
        String name = keeperOf(topic);
        for (int n = 2; taken.test(name); n++) {
            name = keeperOf(topic) + "-" + n;
        }
        return ResourceRules.checked(
                Subscription.newBuilder().setName(name).setTopic(topic).build());
    }

    /** The topic of a subscription's dead letters. With no policy, that is where an operator's go. */
    public static String topicOf(Subscription source) {
        return source.hasDeadLetterPolicy()
                ? source.getDeadLetterPolicy().getDeadLetterTopic()
                : Names.topic(Names.project(source.getName()), stem(source.getName()) + "-dead");
    }

    /** The reason of a dead letter that an operator asked for. */
    public static String setAside(@Nullable String lastError) {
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
            throw Refusals.invalid("A subscription cannot be redriven from itself.");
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
                                        .map(candidate -> Names.id(candidate.getName()))
                                        .sorted()
                                        .limit(MAX_NAMED)
                                        .collect(joining(", "))
                                + ".");
    }

    /** Whether a message is a dead letter of this subscription. */
    public static boolean isLetterOf(Subscription source, PubsubMessage message) {
        return Names.id(source.getName()).equals(message.getAttributesOrDefault(DeadLetterAttributes.SUBSCRIPTION, ""))
                && Names.project(source.getName())
                        .equals(message.getAttributesOrDefault(DeadLetterAttributes.SUBSCRIPTION_PROJECT, ""));
    }

    /** What was published, before it became this dead letter. */
    public static PubsubMessage original(PubsubMessage letter) {
        PubsubMessage.Builder original = letter.toBuilder().clearMessageId().clearPublishTime();
        letter.getAttributesMap().keySet().stream()
                .filter(name -> name.startsWith(DeadLetterAttributes.PREFIX))
                .forEach(original::removeAttributes);
        return original.build();
    }

    /** The dead letter of a message: a new message that says where it came from, and why. */
    public static PubsubMessage letter(Subscription source, PubsubMessage original, int attempts, String reason) {
        Instant published = Instant.ofEpochMilli(Timestamps.toMillis(original.getPublishTime()));
        return original.toBuilder()
                .clearMessageId()
                .clearPublishTime()
                .putAttributes(DeadLetterAttributes.DELIVERY_COUNT, Integer.toString(attempts))
                .putAttributes(DeadLetterAttributes.SUBSCRIPTION, Names.id(source.getName()))
                .putAttributes(DeadLetterAttributes.SUBSCRIPTION_PROJECT, Names.project(source.getName()))
                .putAttributes(DeadLetterAttributes.TOPIC_PUBLISH_TIME, PUBLISH_TIME.format(published))
                .putAttributes(DeadLetterAttributes.ERROR_MESSAGE, errorText(reason))
                .build();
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

    private static String stem(String fullName) {
        String id = Names.id(fullName);
        return id.substring(0, Math.min(id.length(), MAX_STEM));
    }
}
