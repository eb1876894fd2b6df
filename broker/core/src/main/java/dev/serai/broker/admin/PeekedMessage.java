package dev.serai.broker.admin;

import com.google.pubsub.v1.PubsubMessage;
import org.jspecify.annotations.Nullable;

/**
 * An unacked message, and the history of its attempts.
 *
 * @param failedAttempts the attempts that it has used
 * @param lastError why the last of them failed, with secrets masked
 */
public record PeekedMessage(
        PubsubMessage message,
        boolean inFlight,
        int failedAttempts,
        @Nullable String lastError) {}
