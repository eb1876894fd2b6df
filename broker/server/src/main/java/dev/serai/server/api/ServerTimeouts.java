package dev.serai.server.api;

import java.time.Duration;

/**
 * How long the server waits for things on behalf of its clients.
 *
 * @param idlePull how long a Pull waits for a message before it returns an empty response
 * @param streamReopen how long a client whose stream has ended has to open another, and so keep its leases
 * @param leaseGrace how long that client's leases last after that, unless it extends them
 * @param publishResponse how long a delivery waits for the response to its publish to be sent
 */
public record ServerTimeouts(Duration idlePull, Duration streamReopen, Duration leaseGrace, Duration publishResponse) {

    /** The timeouts of a real server. Only tests use others. */
    public static final ServerTimeouts DEFAULT = new ServerTimeouts(
            Duration.ofSeconds(20), Duration.ofSeconds(2), Duration.ofSeconds(3), Duration.ofMillis(100));
}
