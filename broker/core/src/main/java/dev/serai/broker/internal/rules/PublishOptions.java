package dev.serai.broker.internal.rules;

import static dev.serai.broker.PublishAttributes.DEDUPLICATION_ID;
import static dev.serai.broker.PublishAttributes.DELIVER_AT;
import static dev.serai.broker.PublishAttributes.MAX_DELAY;
import static dev.serai.broker.internal.rules.InvalidArguments.invalid;
import static dev.serai.broker.internal.rules.InvalidArguments.quoted;

import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;
import dev.serai.broker.PublishAttributes;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one message's {@link PublishAttributes} ask for.
 *
 * @param deliverAtMillis a wall time, or {@link #AT_ONCE}
 */
public record PublishOptions(long deliverAtMillis, @Nullable String deduplicationId) {

    /** The time of a message that names none. */
    public static final long AT_ONCE = -1;

    private static final PublishOptions NONE = new PublishOptions(AT_ONCE, null);
    private static final List<String> NAMES = List.of(DELIVER_AT, DEDUPLICATION_ID);
    private static final String PREFIX = "serai.";
    private static final String ESCAPED_PREFIX = PREFIX + "original.";

    /**
     * Reads the attributes of a message that is published at this wall time.
     *
     * @throws BrokerException if a value is not valid
     */
    public static PublishOptions of(PubsubMessage message, long wallMillis) {
        if (countIn(message) == 0) {
            return NONE;
        }
        String time = message.getAttributesMap().get(DELIVER_AT);
        String id = message.getAttributesMap().get(DEDUPLICATION_ID);
        if (id != null && id.isBlank()) {
            throw invalid("The deduplication id (" + DEDUPLICATION_ID
                    + ") is blank: give each message an id of its own, or none.");
        }
        return new PublishOptions(time == null ? AT_ONCE : parseTime(time, wallMillis), id);
    }

    /** Whether any message of a batch has one of the attributes. */
    public static boolean areIn(List<PubsubMessage> batch) {
        for (PubsubMessage message : batch) {
            if (countIn(message) > 0) {
                return true;
            }
        }
        return false;
    }

    /** Whether a header has the name of one of the attributes. Headers ignore letter case. */
    public static boolean isName(String header) {
        return DELIVER_AT.equalsIgnoreCase(header) || DEDUPLICATION_ID.equalsIgnoreCase(header);
    }

    /** The message as it is stored. */
    public static PubsubMessage removeFrom(PubsubMessage message) {
        return countIn(message) == 0
                ? message
                : message.toBuilder()
                        .removeAttributes(DELIVER_AT)
                        .removeAttributes(DEDUPLICATION_ID)
                        .build();
    }

    /**
     * Renames the attributes to {@code serai.original.…}, in a copy of a message that was received. Such a message has
     * them only if it comes from a system that gave them no meaning, so they must neither act nor get it refused.
     */
    public static PubsubMessage escape(PubsubMessage message) {
        if (countIn(message) == 0) {
            return message;
        }
        PubsubMessage.Builder copy = removeFrom(message).toBuilder();
        for (String name : NAMES) {
            if (message.containsAttributes(name)) {
                copy.putAttributes(
                        ESCAPED_PREFIX + name.substring(PREFIX.length()), message.getAttributesOrThrow(name));
            }
        }
        return copy.build();
    }

    /** Refuses a batch that asks for what the broker lacks. It asks only about what the batch uses. */
    public static void checkSupported(List<PubsubMessage> batch, Predicate<Capability> supports) {
        if (!areIn(batch)) {
            return;
        }
        if (has(batch, DELIVER_AT) && !supports.test(Capability.DELAYED_DELIVERY)) {
            throw unsupported("delay a message", DELIVER_AT + " (CamelPubsubDeliverAt)");
        }
        if (has(batch, DEDUPLICATION_ID) && !supports.test(Capability.DEDUPLICATION_IDS)) {
            throw unsupported("deduplicate a publish", DEDUPLICATION_ID + " (CamelPubsubDeduplicationId)");
        }
    }

    /** The refusal of an attribute or an option, by a broker that lacks its capability. */
    public static BrokerException unsupported(String action, String name) {
        return new BrokerException(
                Code.UNIMPLEMENTED,
                "This broker cannot " + action + ": leave out " + name
                        + ", or use file:, memory: or a Serai from 0.2.0 on that runs on one of them.");
    }

    static int countIn(PubsubMessage message) {
        if (message.getAttributesCount() == 0) {
            return 0;
        }
        return (message.containsAttributes(DELIVER_AT) ? 1 : 0)
                + (message.containsAttributes(DEDUPLICATION_ID) ? 1 : 0);
    }

    private static boolean has(List<PubsubMessage> batch, String name) {
        return batch.stream().anyMatch(message -> message.containsAttributes(name));
    }

    /** A part of a millisecond is rounded up, so that the message is never early. */
    private static long parseTime(String text, long wallMillis) {
        Instant time;
        try {
            time = OffsetDateTime.parse(text).toInstant();
        } catch (DateTimeParseException e) {
            throw invalid("The delivery time (" + DELIVER_AT + ") is " + quoted(text)
                    + ": give it in RFC 3339, such as 2026-03-04T05:06:07Z.");
        }
        if (time.isAfter(Instant.ofEpochMilli(wallMillis).plus(MAX_DELAY))) {
            throw invalid("The delivery time (" + DELIVER_AT + ") is " + time + ", and the limit is "
                    + MAX_DELAY.toDays() + " days ahead.");
        }
        return time.isBefore(Instant.EPOCH) ? 0 : time.plusNanos(999_999).toEpochMilli();
    }
}
