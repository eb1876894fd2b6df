package dev.serai.benchmarks.torture.history;

/** What a subscription guarantees, beyond delivery at least once. */
public enum Guarantee {
    /** A message comes only after all earlier ones of its key were acked or dead-lettered. */
    ORDER,
    /** When a key starts again from an earlier message, it skips none. It is checked only with one consumer. */
    ORDERED_REPLAY,
    /** A message never comes after its ack was confirmed. It is checked only with one consumer. */
    EXACTLY_ONCE,
    /** The broker holds one copy of a message, so every delivery of it has the same id. */
    STORED_ONCE
}
