package dev.serai.server.api;

import dev.serai.broker.BrokerClock;
import java.time.Duration;

/**
 * How long the server waits for things on behalf of its clients.
 *
 * @param idlePull how long a Pull waits for a message before it returns an empty response
 * @param streamReopen how long a client whose stream has ended has to open another, and so keep its leases
 * @param leaseGrace how long that client's leases last after that, unless it extends them
 * @param publishResponse how long a delivery waits for the response to its publish to be sent
 * @param stall how long a client may go without progress in sending a request, or in reading a response
 * @param clock measures a stall, and a wait for memory
 */
public record ServerTimeouts(
        Duration idlePull,
        Duration streamReopen,
        Duration leaseGrace,
        Duration publishResponse,
        Duration stall,
        BrokerClock clock) {

    /** The timeouts of a real server. Only tests use others. */
    public static final ServerTimeouts DEFAULT = new ServerTimeouts(
            Duration.ofSeconds(20), Duration.ofSeconds(2), Duration.ofSeconds(3), Duration.ofMillis(100));

    /** With a stall of 30 seconds, by the machine's clock. */
    public ServerTimeouts(Duration idlePull, Duration streamReopen, Duration leaseGrace, Duration publishResponse) {
        this(idlePull, streamReopen, leaseGrace, publishResponse, Duration.ofSeconds(30), BrokerClock.SYSTEM);
    }

    /** The same timeouts, with stalls measured by another clock. */
    public ServerTimeouts withClock(BrokerClock other) {
        return new ServerTimeouts(idlePull, streamReopen, leaseGrace, publishResponse, stall, other);
    }

    /**
     * How long a request waits for memory before it is told to try again. It is shorter than a stall, so that clients that
     * stalled together leave together, and do not each get their turn to hold the memory.
     */
    public Duration memoryWait() {
        return stall.multipliedBy(2).dividedBy(3);
    }
}
