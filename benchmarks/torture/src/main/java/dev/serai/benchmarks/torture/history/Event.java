package dev.serai.benchmarks.torture.history;

import static java.lang.Long.parseLong;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * One line of a history. What a client is about to do is recorded before it does it, and what it has learned only
 * afterwards, so a client's death between the two never makes the broker look wrong.
 *
 * <p>A {@code message} is the publisher's own unique name for it. Names, keys and digests hold no white space or comma.
 */
public sealed interface Event {

    /** A subscription exists. {@code deadLetters} is the subscription that receives its dead letters, or empty. */
    record Subscribed(String subscription, Set<Guarantee> guarantees, String deadLetters) implements Event {
        @Override
        public String line() {
            return join("subscribed", subscription, list(guarantees), deadLetters);
        }
    }

    /** A message is about to be published, for these subscriptions. The events of one key give its order. */
    record Publishing(String message, String key, String digest, List<String> subscriptions) implements Event {
        @Override
        public String line() {
            return join("publishing", message, key, digest, list(subscriptions));
        }
    }

    /** The broker said that it has the message. */
    record Confirmed(String message) implements Event {
        @Override
        public String line() {
            return join("confirmed", message);
        }
    }

    /** The broker said that it has not stored the message. A publish whose outcome is unknown has no event. */
    record Refused(String message) implements Event {
        @Override
        public String line() {
            return join("refused", message);
        }
    }

    /** A message is about to be published with a delay, until this time of the broker's clock. */
    record Scheduling(String message, long dueMillis) implements Event {
        @Override
        public String line() {
            return join("scheduling", message, Long.toString(dueMillis));
        }
    }

    /** A consumer received a message with this content, under this id of the broker's, at this true time. */
    record Delivered(String subscription, String message, String digest, String id, long atMillis) implements Event {
        @Override
        public String line() {
            return join("delivered", subscription, message, digest, id, Long.toString(atMillis));
        }
    }

    /** A consumer is about to ack. */
    record Acking(String subscription, String message) implements Event {
        @Override
        public String line() {
            return join("acking", subscription, message);
        }
    }

    /** The broker confirmed an ack. */
    record Acked(String subscription, String message) implements Event {
        @Override
        public String line() {
            return join("acked", subscription, message);
        }
    }

    /** The broker has stored a nack whose delay ends at this time of its clock. */
    record RetryDelayed(String subscription, String message, long dueMillis) implements Event {
        @Override
        public String line() {
            return join("retry-delayed", subscription, message, Long.toString(dueMillis));
        }
    }

    /** The broker confirmed a pause. */
    record Paused(String subscription) implements Event {
        @Override
        public String line() {
            return join("paused", subscription);
        }
    }

    /** A subscription is about to be resumed. */
    record Resuming(String subscription) implements Event {
        @Override
        public String line() {
            return join("resuming", subscription);
        }
    }

    /** The broker's clock is about to be this far ahead of the true time. */
    record MovingClock(long offsetMillis) implements Event {
        @Override
        public String line() {
            return join("moving-clock", Long.toString(offsetMillis));
        }
    }

    /** A fault was injected. This is only for whoever reads the history. */
    record Note(String text) implements Event {
        @Override
        public String line() {
            return join("note", text);
        }
    }

    /** The event's kind and fields, with a tab between them. */
    String line();

    /** Undoes {@link #line()}. */
    static Event parse(String line) {
        List<String> fields = Splitter.on('\t').splitToList(line);
        return switch (fields.get(0)) {
            case "subscribed" ->
                new Subscribed(
                        fields.get(1),
                        items(fields.get(2)).stream().map(Guarantee::valueOf).collect(Collectors.toSet()),
                        fields.get(3));
            case "publishing" -> new Publishing(fields.get(1), fields.get(2), fields.get(3), items(fields.get(4)));
            case "confirmed" -> new Confirmed(fields.get(1));
            case "refused" -> new Refused(fields.get(1));
            case "scheduling" -> new Scheduling(fields.get(1), parseLong(fields.get(2)));
            case "delivered" ->
                new Delivered(fields.get(1), fields.get(2), fields.get(3), fields.get(4), parseLong(fields.get(5)));
            case "acking" -> new Acking(fields.get(1), fields.get(2));
            case "acked" -> new Acked(fields.get(1), fields.get(2));
            case "retry-delayed" -> new RetryDelayed(fields.get(1), fields.get(2), parseLong(fields.get(3)));
            case "paused" -> new Paused(fields.get(1));
            case "resuming" -> new Resuming(fields.get(1));
            case "moving-clock" -> new MovingClock(parseLong(fields.get(1)));
            case "note" -> new Note(fields.get(1));
            default -> throw new IllegalArgumentException("Not an event: " + line);
        };
    }

    private static String join(String... fields) {
        return String.join("\t", fields);
    }

    private static String list(Collection<?> items) {
        return Joiner.on(',').join(items);
    }

    private static List<String> items(String list) {
        return Splitter.on(',').omitEmptyStrings().splitToList(list);
    }
}
