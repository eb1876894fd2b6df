package dev.serai.benchmarks.torture.history;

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

    /** A consumer received a message with this content. */
    record Delivered(String subscription, String message, String digest) implements Event {
        @Override
        public String line() {
            return join("delivered", subscription, message, digest);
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
            case "delivered" -> new Delivered(fields.get(1), fields.get(2), fields.get(3));
            case "acking" -> new Acking(fields.get(1), fields.get(2));
            case "acked" -> new Acked(fields.get(1), fields.get(2));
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
