package dev.serai.broker.spi;

import dev.serai.broker.BrokerException;
import org.jspecify.annotations.Nullable;

/**
 * How a backend reads the messages of one partition for delivery. Only the delivery thread calls it, and it must not wait
 * for the network. The methods that have a default serve a backend that caches what it has fetched.
 */
public interface MessageSource {

    /**
     * Reads the message that is to be delivered next.
     *
     * @return null if it is not available yet; the backend then dispatches again once it is
     * @throws BrokerException if the stored message is damaged
     */
    @Nullable
    LogEntry read(long offset);

    /** Reads a message that waits for its ordering key. If that would take a fetch, it returns null and starts none. */
    @Nullable
    LogEntry readWaiting(long offset);

    /** The runtime has taken the message that {@link #read} just returned. */
    default void taken(long offset) {}

    /** This message is likely to be read again. */
    default void keep(LogEntry entry) {}

    /** This message will not be read again. */
    default void forget(long offset) {}
}
