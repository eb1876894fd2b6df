package dev.serai.broker.admin;

import static java.util.Objects.requireNonNullElse;

import java.util.List;

/**
 * Whether a broker can do its work.
 *
 * @param state what works
 * @param detail the state and its cause, as a sentence
 * @param refusedTopics the full names of the topics whose publishes are refused while the broker is {@link State#UP},
 *     because the disk is nearly full and they store the most
 */
public record BrokerHealth(State state, String detail, List<String> refusedTopics) {

    /** An older server's overview has no list of topics, which reads as an empty one. */
    public BrokerHealth {
        refusedTopics = List.copyOf(requireNonNullElse(refusedTopics, List.of()));
    }

    /** A health that is the same for all topics. */
    public BrokerHealth(State state, String detail) {
        this(state, detail, List.of());
    }

    /** What works. */
    public enum State {
        /** Everything, except publishing to any {@link BrokerHealth#refusedTopics}. */
        UP,
        /** Everything but publishing, because the disk is nearly full. */
        REFUSING_PUBLISHES,
        /** Nothing: the broker is closed, its store is being reopened, or a thread that it needs has died. */
        DOWN,
        /** One that a newer server's overview reported, and that this version has no name for. */
        UNKNOWN
    }
}
