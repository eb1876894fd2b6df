package dev.serai.broker.spi;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.deduplication.ProcessedKeyStore;
import dev.serai.broker.internal.delivery.command.PartitionId;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * What a backend does for the delivery runtime of one subscription. The backend has one delivery thread, which runs
 * commands in rounds and dispatches at the end of each. Methods are called on that thread, unless they say otherwise.
 */
public interface SubscriptionHost {

    /** The subscription's present settings. Any thread may call this. */
    Subscription settings();

    /** Whether an operator has paused the subscription. The backend dispatches it whenever this changes. */
    boolean isPaused();

    /** The {@linkplain BrokerClock#elapsedMillis elapsed time} of the current round. */
    long now();

    /** Runs a command on the delivery thread, and dispatches at the end of that round. Any thread may call this. */
    void submit(Runnable command);

    /** Like {@link #submit(Runnable)}, but tells if the command did not run, or its round was not stored. */
    void submit(Runnable command, Consumer<BrokerException> onFailure);

    /** Whether {@link #defer} saves anything. It does where progress is stored on a timer, and not with each round. */
    default boolean defersCommands() {
        return false;
    }

    /** Like {@link #submit(Runnable)}, but the command may wait until something else starts a round. */
    default void defer(Runnable command) {
        submit(command);
    }

    /** Has the subscription dispatched at the end of this round. */
    void requestDispatch();

    /** Runs an action once a client may hear of what this round did. */
    void afterRound(Runnable action);

    /**
     * Runs {@code start} once consumers in this JVM may begin the deliveries that a partition has just leased to them. If
     * one of those is a crash {@code suspect}, its lease must be durable first.
     */
    void beforeStart(PartitionId partition, boolean suspect, Runnable start);

    /**
     * The deduplication keys that were processed since the last seek. The store answers at once.
     *
     * @throws BrokerException if the backend cannot deduplicate
     */
    ProcessedKeyStore processedKeys();

    /** Completes once all that has been published so far can be dispatched. */
    CompletableFuture<?> whenCaughtUp();

    /** A subscriber or a pull stream was opened or closed, or a subscriber was paused or resumed. */
    default void consumersChanged() {}
}
