package dev.serai.broker.admin;

/**
 * Whether a broker can do its work.
 *
 * @param state what works
 * @param detail the state and its cause, as a sentence
 */
public record BrokerHealth(State state, String detail) {

    /** What works. */
    public enum State {
        /** Everything. */
        UP,
        /** Everything but publishing, because the disk is nearly full. */
        REFUSING_PUBLISHES,
        /** Nothing: the broker is closed, or its store failed and is being reopened. */
        DOWN,
        /** One that a newer server's overview reported, and that this version has no name for. */
        UNKNOWN
    }
}
