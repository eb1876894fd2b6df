package dev.serai.remote.subscribe;

import com.google.protobuf.Timestamp;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import org.jspecify.annotations.Nullable;

/** A message that the server has leased to this process. The lock of its {@link RemoteSubscription} guards it. */
final class LeasedMessage {

    /** Identifies a message. The id alone does not, since an emulator that restarts uses the same ids again. */
    record Identity(String messageId, Timestamp publishTime) {}

    final PubsubMessage message;
    final Identity identity;
    final int size;
    final StreamingPullCall stream;

    /** The server's count of delivery attempts, which is zero without a dead-letter policy. */
    final int reportedAttempt;

    /** The ordering key. It is empty unless the subscription is ordered. */
    final String orderingKey;

    /** The number of the response in which it arrived. That shows which of a key's messages were sent earlier. */
    final long responseNumber;

    String ackId;
    int attempt;

    /** How often it has been released since its last attempt. */
    int releases;

    /** Whether it must wait, for a backoff or a confirmation, even if it is the first of its ordering key. */
    boolean deferred;

    /** Whether it waits for the server to confirm the lease. */
    boolean awaitsConfirmation;

    /** Whether it stays in this process even with no subscriber, since the server might lose its dead letter. */
    boolean keptLocally;

    /** When the lease ends, according to the last renewal that the server confirmed. */
    long expiresAt;

    long renewAt;

    /**
     * Whether it has left the {@link ReadyQueue}: for a consumer, for the dead-letter topic, or to wait as a
     * duplicate.
     */
    boolean taken;

    /** Set while a consumer works on it. */
    @Nullable
    RemoteDelivery delivery;

    LeasedMessage(
            ReceivedMessage received, StreamingPullCall stream, int attempt, boolean ordered, long responseNumber) {
        message = received.getMessage();
        identity = identityOf(message);
        size = message.getSerializedSize();
        orderingKey = ordered ? message.getOrderingKey() : "";
        ackId = received.getAckId();
        reportedAttempt = received.getDeliveryAttempt();
        this.stream = stream;
        this.attempt = attempt;
        this.responseNumber = responseNumber;
    }

    static Identity identityOf(PubsubMessage message) {
        return new Identity(message.getMessageId(), message.getPublishTime());
    }
}
