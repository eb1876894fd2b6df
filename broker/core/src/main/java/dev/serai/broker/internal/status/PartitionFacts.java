package dev.serai.broker.internal.status;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.delivery.partition.RunningDelivery;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.spi.LogEntry;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** What a backend knows of one partition of a subscription, for reports. Its methods may block on a backend's reads. */
public interface PartitionFacts {

    String messageId(long offset);

    FailureSummary failures();

    /** The delivery that a consumer has been working on for longest, if there is any. */
    @Nullable
    RunningDelivery oldestRunning();

    boolean isInFlight(long offset);

    /** The attempts that a message has used, and its last error. */
    Symptoms.Failing failing(long offset);

    /** Reads one message; null if it cannot be read. */
    @Nullable
    PubsubMessage find(long offset);

    /** Reads the unacked messages, oldest first, as they are asked for. */
    Iterator<? extends LogEntry> unacked();
}
