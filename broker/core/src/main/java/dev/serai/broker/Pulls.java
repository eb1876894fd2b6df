package dev.serai.broker;

import com.google.pubsub.v1.ReceivedMessage;
import com.google.pubsub.v1.Subscription;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Pub/Sub's pull protocol, for serving clients in other processes. Unlike a {@link Subscriber}'s, these leases are
 * known by ack id, are extended only by the client, and each cost an attempt. A push or detached subscription refuses
 * with {@code FAILED_PRECONDITION}.
 */
public interface Pulls {

    /**
     * One client's stream of messages. A subscription shares its messages among its streams and subscribers, which get
     * them in rotation.
     */
    interface Stream extends AutoCloseable {

        /** The subscription's settings as they are now. */
        Subscription subscription();

        /**
         * Leases the next messages, as soon as there are any and flow control allows. One call may be open at a time.
         * A batch may hold several messages of one ordering key: the ack of each takes effect after those before it,
         * and if one fails, those after it are delivered again at no cost in attempts.
         *
         * <p>The batch counts against the memory budget of the process until the next call, or until the stream is closed.
         * So make that call once the batch has been sent on. A batch is smaller, or comes later, when memory is short.
         *
         * @param maxBytes the most that the batch may hold, unless its one message is larger
         * @param ackDeadline how long the leases last
         * @param wait whether to wait for messages; an empty batch comes only without it, or once the stream is closed
         */
        CompletableFuture<List<ReceivedMessage>> next(
                int maxMessages, long maxBytes, Duration ackDeadline, boolean wait);

        /** Stops leasing messages. The existing leases continue, and their messages can still be acked. */
        @Override
        void close();

        /**
         * Closes the stream because its client is gone, and cuts its leases down to the grace period, unless the
         * subscription is exactly-once.
         */
        void abandon(Duration grace);
    }

    /** Opens a stream that stops while this many messages, or bytes, are unacked. */
    CompletableFuture<Stream> open(String subscription, long maxOutstandingMessages, long maxOutstandingBytes);

    /**
     * Acks messages, whichever stream delivered them.
     *
     * <p>On an exactly-once subscription, the answer comes once the acks are durable. It holds the ids that were
     * refused, being malformed, expired or superseded; the rest took effect. On any other the answer is empty, and an
     * id that is malformed or another subscription's fails the whole call with {@code INVALID_ARGUMENT}. On those, an
     * ack after the deadline still counts, unless the message may have to keep the order of a key.
     */
    CompletableFuture<Set<String>> acknowledge(String subscription, List<String> ackIds);

    /** Makes the leases end this long from now; zero is a nack. It answers as {@link #acknowledge} does. */
    CompletableFuture<Set<String>> modifyAckDeadline(String subscription, List<String> ackIds, Duration deadline);

    /**
     * Hands messages back as {@link Delivery#release} does, which Pub/Sub's own clients cannot. It answers as
     * {@link #acknowledge} does.
     */
    CompletableFuture<Set<String>> release(String subscription, List<String> ackIds);

    /**
     * Whether a subscription is {@linkplain dev.serai.broker.admin.Admin#pause paused}. Its streams then get nothing, and
     * a client should {@link #release} what it has not started. This is cheap enough to ask every second.
     */
    CompletableFuture<Boolean> isPaused(String subscription);

    /** Nacks messages as {@link Delivery#nack(String, Duration)} does. It answers as {@link #acknowledge} does. */
    CompletableFuture<Set<String>> nack(String subscription, List<String> ackIds, Duration delay);

    /**
     * Hands messages back for a client that has paused as in {@link Delivery#releaseAndPause}. They are not paced, and
     * reports show the reason. It answers as {@link #acknowledge} does.
     */
    CompletableFuture<Set<String>> releaseForOutage(String subscription, List<String> ackIds, String reason);
}
