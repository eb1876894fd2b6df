package dev.serai.server.api;

import java.time.Duration;

/**
 * How long the server waits on behalf of clients.
 *
 * @param idlePull how long a Pull waits for a message before it returns empty
 * @param reopening how long a client whose stream ended has to open another, and keep its leases as they are
 * @param grace what is left of its leases after that, unless it extends them
 * @param publishAnswer how long a delivery waits for the answer to its publish to leave
 */
public record ServerTimeouts(Duration idlePull, Duration reopening, Duration grace, Duration publishAnswer) {

    /** The waits that users get. */
    public static final ServerTimeouts DEFAULT = new ServerTimeouts(
            Duration.ofSeconds(20), Duration.ofSeconds(2), Duration.ofSeconds(3), Duration.ofMillis(100));
}
