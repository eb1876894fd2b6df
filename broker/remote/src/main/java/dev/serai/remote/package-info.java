/**
 * The client of a broker that runs in another process and speaks Pub/Sub v1. Applications open one through
 * {@link dev.serai.broker.Brokers}, with a {@code grpc:}, {@code grpcs:} or {@code google:} URI.
 *
 * <p>Google's generated stubs bring the credentials and the retries. Its {@code Publisher} and {@code Subscriber} are
 * not used: the first waits before it sends. The second sends acks on a timer, starts an ordering key's next message
 * when a callback returns rather than when it acks, and cannot pause.
 */
@NullMarked
package dev.serai.remote;

import org.jspecify.annotations.NullMarked;
