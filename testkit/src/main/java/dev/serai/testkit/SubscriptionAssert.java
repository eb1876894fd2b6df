package dev.serai.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.List;
import org.assertj.core.api.ListAssert;
import org.opentest4j.AssertionFailedError;

/**
 * Assertions on what has become of a subscription's messages. Each names all the bodies that it expects, and a failure
 * says what {@code serai why} would.
 */
public final class SubscriptionAssert {

    private final SubscriptionInspector subscription;

    SubscriptionAssert(SubscriptionInspector subscription) {
        this.subscription = subscription;
    }

    /** It has acked exactly these, in any order. A message counts once, however often it was delivered. */
    @CanIgnoreReturnValue
    public SubscriptionAssert hasAcked(String... bodies) {
        return check(ExpectedBodies.inAnyOrder(bodies), subscription.acked(), "acked");
    }

    /** It has acked exactly these, in this order. */
    @CanIgnoreReturnValue
    public SubscriptionAssert hasAckedInOrder(String... bodies) {
        return check(ExpectedBodies.inOrder(bodies), subscription.acked(), "acked");
    }

    /** It has acked no message. */
    @CanIgnoreReturnValue
    public SubscriptionAssert hasAckedNothing() {
        return hasAcked();
    }

    /** Exactly these are neither acked nor dead. */
    @CanIgnoreReturnValue
    public SubscriptionAssert hasPending(String... bodies) {
        return check(ExpectedBodies.inAnyOrder(bodies), subscription.pending(), "pending");
    }

    /** This many are neither acked nor dead. */
    @CanIgnoreReturnValue
    public SubscriptionAssert hasPendingCount(long expected) {
        long actual = subscription.pendingCount();
        if (actual != expected) {
            throw new AssertionFailedError(
                    "Expected " + subscription.id() + " to have " + expected + " pending, but found " + actual + "."
                            + subscription.explain(),
                    expected,
                    actual);
        }
        return this;
    }

    /** Exactly these wait in its topic for their delivery time, and pass its filter. They are not pending. */
    @CanIgnoreReturnValue
    public SubscriptionAssert hasScheduled(String... bodies) {
        return check(ExpectedBodies.inAnyOrder(bodies), subscription.scheduled(), "scheduled");
    }

    /** Every message is acked or dead. */
    @CanIgnoreReturnValue
    public SubscriptionAssert hasNothingPending() {
        return hasPendingCount(0);
    }

    /** It has given up on exactly these, whether or not they have since been read from the dead-letter topic. */
    @CanIgnoreReturnValue
    public SubscriptionAssert hasDeadLettered(String... bodies) {
        return check(ExpectedBodies.inAnyOrder(bodies), subscription.deadLetters(), "dead-lettered");
    }

    /** It has given up on no message. */
    @CanIgnoreReturnValue
    public SubscriptionAssert hasNoDeadLetters() {
        return hasDeadLettered();
    }

    /** Goes on with AssertJ, on the acked messages in the order of their acks. */
    public ListAssert<TestMessage> acked() {
        return described(subscription.acked(), "acked messages");
    }

    /** Goes on with AssertJ, on the pending messages, oldest first. */
    public ListAssert<TestMessage> pending() {
        return described(subscription.pending(), "pending messages");
    }

    /** Goes on with AssertJ, on the dead letters. */
    public ListAssert<TestMessage> deadLetters() {
        return described(subscription.deadLetters(), "dead letters");
    }

    private SubscriptionAssert check(ExpectedBodies expected, List<TestMessage> actual, String state) {
        expected.check(actual, subscription.id() + " to have " + state, subscription::explain);
        return this;
    }

    private ListAssert<TestMessage> described(List<TestMessage> messages, String what) {
        return assertThat(messages).as("%s of %s%s%n", what, subscription.id(), subscription.explain());
    }
}
