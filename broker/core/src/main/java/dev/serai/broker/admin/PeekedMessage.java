package dev.serai.broker.admin;

import com.google.pubsub.v1.PubsubMessage;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An unacked message and the history of its attempts, or a scheduled one.
 *
 * @param failedAttempts the attempts that it has used
 * @param lastError why the last of them failed, with secrets masked
 * @param nextAttempt when its backoff or its retry delay ends; null if it is waiting for neither
 * @param scheduled whether it waits for its delivery time, which is then its publish time, and so is in no backlog yet
 */
public record PeekedMessage(
        PubsubMessage message,
        boolean inFlight,
        int failedAttempts,
        @Nullable String lastError,
        @Nullable Instant nextAttempt,
        boolean scheduled) {}
