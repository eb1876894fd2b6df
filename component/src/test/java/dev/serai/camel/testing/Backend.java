package dev.serai.camel.testing;

/** A kind of broker on which a {@link BackendTest} runs. */
public enum Backend {
    MEMORY,
    FILE,

    /** A client of a Serai server, over gRPC. */
    REMOTE,

    /** Each topic has one partition, because the tests expect messages in the order in which they were published. */
    KAFKA
}
