package dev.serai.broker.internal.delivery.pull;

/** A pull stream gets no more while this many of its messages, or bytes, are unacked. */
public record FlowControl(long maxMessages, long maxBytes) {}
