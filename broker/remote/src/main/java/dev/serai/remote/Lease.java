package dev.serai.remote;

import com.google.protobuf.Timestamp;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A message that the server has lent to this process. Its {@link Inbox}'s lock guards it. */
final class Lease {

    /** An emulator that restarts gives out the same ids again, but at other times. */
    record Identity(String messageId, Timestamp publishTime) {}

    final PubsubMessage message;
    final Identity identity;
    final int size;
    final PullStream stream;

    /** The server's count, which is zero without a dead-letter policy. */
    final int reportedAttempt;

    /** Empty unless the subscription is ordered. */
    final String key;

    /** Counts the responses of the subscription's streams, and so tells an earlier run of a key from a later. */
    final long response;

    String ackId;
    int attempt;

    /** How often it has been released since its last attempt. */
    int releases;

    /** Whether it may not start yet, even as the first of its key. */
    boolean deferred;

    /** Whether it waits for the server to confirm the lease. */
    boolean awaitsReceipt;

    /** Whether it stays in this process even with no subscriber, since the server might lose its dead letter. */
    boolean withheld;

    /** When the server takes the message back, as far as it has confirmed. */
    long expiresAt;

    long renewAt;

    /** Whether it has left the lineup's queue: for a consumer, for the dead-letter topic, or to wait for a twin. */
    boolean taken;

    /** The consumer's hold on it, until that ends. */
    @Nullable
    RemoteDelivery delivery;

    Lease(ReceivedMessage received, PullStream stream, int attempt, boolean ordered, long response) {
        message = received.getMessage();
        identity = identityOf(message);
        size = message.getSerializedSize();
        key = ordered ? message.getOrderingKey() : "";
        ackId = received.getAckId();
        reportedAttempt = received.getDeliveryAttempt();
        this.stream = stream;
        this.attempt = attempt;
        this.response = response;
    }

    static Identity identityOf(PubsubMessage message) {
        return new Identity(message.getMessageId(), message.getPublishTime());
    }

    /** Milliseconds that can be added to a time without overflow, even from "for ever". */
    static long millis(Duration duration) {
        return Math.max(0, Math.min(TimeUnit.MILLISECONDS.convert(duration), Long.MAX_VALUE / 2));
    }
}
