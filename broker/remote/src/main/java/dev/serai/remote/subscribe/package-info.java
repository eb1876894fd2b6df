/** Consuming over StreamingPull: leases, acks, retries and dead letters. Start at {@code RemoteSubscriptions}. */
@NullMarked
package dev.serai.remote.subscribe;

import org.jspecify.annotations.NullMarked;
