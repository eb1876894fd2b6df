package dev.serai.broker.internal.embedded.log;

/**
 * What kind of messages a chunk holds, and for whom. A chunk never mixes two audiences.
 *
 * @param deadLetters whether they are dead letters
 * @param only the one subscription that they are for, or zero if they are for all
 */
public record Audience(boolean deadLetters, long only) {

    public static final Audience ALL = new Audience(false, 0);
    public static final Audience DEAD_LETTERS = new Audience(true, 0);

    public boolean isRedriven() {
        return only != 0;
    }

    public boolean includes(long subscriptionId) {
        return !isRedriven() || only == subscriptionId;
    }
}
