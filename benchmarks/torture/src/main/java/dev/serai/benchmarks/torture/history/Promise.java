package dev.serai.benchmarks.torture.history;

/** What a subscription promises beyond delivery at least once. */
public enum Promise {
    /** A message comes only after all earlier ones of its key were acked or dead-lettered. */
    ORDER,
    /** When a key starts again from an earlier message, it skips none. Only a lone consumer can witness this. */
    ORDERED_REPLAY,
    /** A message never comes after its ack was confirmed. Only a lone consumer can witness this. */
    EXACTLY_ONCE
}
