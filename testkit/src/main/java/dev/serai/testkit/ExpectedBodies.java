package dev.serai.testkit;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.HashMultiset;
import java.util.List;
import java.util.function.Supplier;
import org.opentest4j.AssertionFailedError;

/**
 * The bodies that an assertion expects.
 *
 * @param ordered whether their order counts
 */
record ExpectedBodies(List<String> expected, boolean ordered) {

    private static final int SHOWN_MESSAGES = 20;

    static ExpectedBodies inAnyOrder(String... expected) {
        return new ExpectedBodies(List.of(expected), false);
    }

    static ExpectedBodies inOrder(String... expected) {
        return new ExpectedBodies(List.of(expected), true);
    }

    /** Fails unless these are exactly the messages. The claim reads like "billing to have acked". */
    void check(List<TestMessage> messages, String claim, Supplier<String> explanation) {
        List<String> actual = messages.stream().map(TestMessage::body).toList();
        if (ordered ? !actual.equals(expected) : !HashMultiset.create(actual).equals(HashMultiset.create(expected))) {
            throw new AssertionFailedError(
                    "Expected " + claim + " " + quoted(expected) + (ordered ? " in that order" : "") + ", but found "
                            + quoted(actual) + "." + explanation.get(),
                    expected,
                    actual);
        }
    }

    static String show(List<?> items) {
        if (items.isEmpty()) {
            return "nothing";
        }
        return items.stream().limit(SHOWN_MESSAGES).map(String::valueOf).collect(joining(", "))
                + (items.size() > SHOWN_MESSAGES ? " and more" : "");
    }

    private static String quoted(List<String> bodies) {
        return show(bodies.stream().map(TestMessage::quoted).toList());
    }
}
