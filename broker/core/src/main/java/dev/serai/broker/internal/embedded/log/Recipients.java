package dev.serai.broker.internal.embedded.log;

/**
 * Which subscriptions a chunk's messages are for, and whether they are dead letters. All messages of a chunk agree in
 * both.
 *
 * @param deadLetters whether they are dead letters
 * @param onlySubscription the one subscription that they are for, or zero if they are for all
 */
public record Recipients(boolean deadLetters, long onlySubscription) {

    public static final Recipients ALL = new Recipients(false, 0);
    public static final Recipients DEAD_LETTERS = new Recipients(true, 0);

    /** Whether the messages were redriven, and so are for one subscription. */
    public boolean isRedriven() {
        return onlySubscription != 0;
    }

    public boolean includes(long subscriptionId) {
        return !isRedriven() || onlySubscription == subscriptionId;
    }
}
