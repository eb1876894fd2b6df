package dev.serai.remote.subscribe;

import com.google.cloud.pubsub.v1.stub.SubscriberStub;
import com.google.common.math.LongMath;
import dev.serai.broker.internal.concurrent.PendingFutures;
import dev.serai.remote.connection.ServerConnection;
import io.grpc.ManagedChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Opens, replaces and closes the streams of one subscription, so that each active subscriber has one. The lock of its
 * {@link RemoteSubscription} guards it.
 */
final class StreamManager {

    /** How many messages may wait for a retry in this process, beyond what the subscribers' limits allow. */
    private static final int MAX_AWAITING_RETRY = 1_000;

    private final ServerConnection connection;
    private final SubscriberStub stub;
    private final String subscription;
    private final LeasedMessages messages;
    private final AckSender acks;
    private final StreamingPullCall.Listener listener;
    private final PendingFutures open = new PendingFutures();
    private final PendingFutures closing = new PendingFutures();

    /**
     * Streams have their own channel. Otherwise many of them could reach the connection's limit on calls, and block
     * acks.
     */
    private final ManagedChannel channel;

    private int awaitingRetry;

    StreamManager(
            String subscription,
            ServerConnection connection,
            SubscriberStub stub,
            LeasedMessages messages,
            AckSender acks,
            StreamingPullCall.Listener listener) {
        this.connection = connection;
        this.stub = stub;
        this.subscription = subscription;
        this.messages = messages;
        this.acks = acks;
        this.listener = listener;
        channel = connection.openChannel();
    }

    void adjust(List<RemoteSubscriber> subscribers) {
        for (RemoteSubscriber subscriber : subscribers) {
            StreamingPullCall stream = subscriber.stream;
            if (stream == null) {
                if (subscriber.wantsStream() && hasRoom(subscribers)) {
                    open(subscriber, limitsOf(subscriber));
                }
            } else if (!subscriber.isActive()
                    || stream.isSingle() != (messages.needsSinglePulls() || subscriber.takesOneAtATime())) {
                close(stream);
            }
        }
    }

    /**
     * Keeps streams alive, and replaces one that is half full of messages that wait for a retry, which would hold up
     * other keys. The server counts each stream's messages from zero. It also replaces a stream whose part of the memory budget
     * has changed.
     */
    void tick(List<RemoteSubscriber> subscribers) {
        List<LeasedMessage> waiting = messages.awaitingRetry();
        awaitingRetry = Math.min(waiting.size(), MAX_AWAITING_RETRY);
        for (RemoteSubscriber subscriber : subscribers) {
            StreamingPullCall stream = subscriber.stream;
            if (stream == null || stream.isClosing()) {
                continue;
            }
            long waitingOnStream = waiting.stream()
                    .filter(leased -> leased.stream.equals(stream))
                    .count();
            if ((2 * waitingOnStream >= stream.limits.maxMessages() && awaitingRetry < MAX_AWAITING_RETRY)
                    || stream.limits.differMuchFrom(limitsOf(subscriber))) {
                close(stream);
            } else {
                stream.pingIfDue();
            }
        }
    }

    /** Completes once the streams that are open now have ended. */
    CompletableFuture<?> whenAllEnded() {
        return open.whenAllDone();
    }

    /** Completes once the streams that are closing now have ended. */
    CompletableFuture<?> whenClosingEnded() {
        return closing.whenAllDone();
    }

    void reconnectSoon() {
        channel.resetConnectBackoff();
    }

    void shutDown() {
        channel.shutdownNow();
    }

    private StreamLimits limitsOf(RemoteSubscriber subscriber) {
        StreamLimits limits = subscriber.streamLimits();
        return messages.needsSinglePulls() || subscriber.takesOneAtATime()
                ? new StreamLimits(1, limits.maxBytes())
                : limits;
    }

    private void open(RemoteSubscriber subscriber, StreamLimits limits) {
        StreamingPullCall stream =
                new StreamingPullCall(connection, subscriber, limits, messages.leaseMillis(), listener);
        subscriber.stream = stream;
        open.add(stream.ended);
        stream.open(stub, channel, subscription);
    }

    /** The subscriber gets no new stream until this one has ended, or new messages could overtake its last ones. */
    private void close(StreamingPullCall stream) {
        if (!stream.isClosing()) {
            acks.waitForEndOf(stream);
            closing.add(stream.ended);
            stream.close();
        }
    }

    /** A new stream waits while the messages of old ones fill the limits. */
    private boolean hasRoom(List<RemoteSubscriber> subscribers) {
        long maxMessages = awaitingRetry;
        long maxBytes = 0;
        for (RemoteSubscriber subscriber : subscribers) {
            maxMessages += subscriber.shareOfMessages();
            maxBytes = LongMath.saturatedAdd(maxBytes, subscriber.shareOfBytes());
        }
        return messages.count() < maxMessages && messages.bytes() < maxBytes;
    }
}
