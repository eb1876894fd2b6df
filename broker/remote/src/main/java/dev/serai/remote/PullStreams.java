package dev.serai.remote;

import com.google.common.math.LongMath;
import io.grpc.ManagedChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Opens, replaces and closes one subscription's streams to suit its subscribers. Its {@link Inbox}'s lock guards it. */
final class PullStreams {

    /** How many messages may wait for a retry in this process, beyond what the subscribers' limits allow. */
    private static final int MAX_AWAITING_RETRY = 1_000;

    private final Connection connection;
    private final String subscription;
    private final Leases leases;
    private final Settlements settlements;
    private final PullStream.Listener listener;
    private final Pending open = new Pending();
    private final Pending closing = new Pending();

    /** Streams have a connection to themselves, or enough of them would leave no room on it for acks. */
    private final ManagedChannel channel;

    private int awaitingRetry;

    PullStreams(
            Connection connection,
            String subscription,
            Leases leases,
            Settlements settlements,
            PullStream.Listener listener) {
        this.connection = connection;
        this.subscription = subscription;
        this.leases = leases;
        this.settlements = settlements;
        this.listener = listener;
        channel = connection.channels.open();
    }

    void adjust(List<RemoteSubscriber> subscribers) {
        for (RemoteSubscriber subscriber : subscribers) {
            int limit = leases.needsSinglePulls() ? 1 : subscriber.options.maxOutstandingMessages();
            PullStream stream = subscriber.stream;
            if (stream == null) {
                if (subscriber.wantsStream() && hasRoom(subscribers)) {
                    open(subscriber, limit);
                }
            } else if (!subscriber.isActive() || stream.maxMessages != limit) {
                close(stream);
            }
        }
    }

    /**
     * Keeps streams alive, and replaces one that is half full of messages that wait for a retry, which would hold up
     * other keys. The server counts each stream's messages from zero.
     */
    void tick(List<RemoteSubscriber> subscribers) {
        List<Lease> waiting = leases.awaitingRetry();
        awaitingRetry = Math.min(waiting.size(), MAX_AWAITING_RETRY);
        for (RemoteSubscriber subscriber : subscribers) {
            PullStream stream = subscriber.stream;
            if (stream == null || stream.isClosing()) {
                continue;
            }
            long itsOwn = waiting.stream()
                    .filter(lease -> lease.stream.equals(stream))
                    .count();
            if (2 * itsOwn >= stream.maxMessages && awaitingRetry < MAX_AWAITING_RETRY) {
                close(stream);
            } else {
                stream.pingIfDue();
            }
        }
    }

    /** Completes once the streams that are open now have ended. */
    CompletableFuture<?> allEnded() {
        return open.finished();
    }

    /** Completes once the streams that are closing now have ended. */
    CompletableFuture<?> closed() {
        return closing.finished();
    }

    void reconnectSoon() {
        channel.resetConnectBackoff();
    }

    void shutDown() {
        channel.shutdownNow();
    }

    private void open(RemoteSubscriber subscriber, int limit) {
        PullStream stream = new PullStream(connection, subscriber, limit, leases.millis(), listener);
        subscriber.stream = stream;
        open.add(stream.ended);
        stream.open(channel, subscription);
    }

    /** It stays its subscriber's until it has ended, or the next one's messages could overtake its last. */
    private void close(PullStream stream) {
        if (!stream.isClosing()) {
            settlements.holdFor(stream);
            closing.add(stream.ended);
            stream.close();
        }
    }

    /** A new stream waits while the messages of old ones fill the limits. */
    private boolean hasRoom(List<RemoteSubscriber> subscribers) {
        long messages = awaitingRetry;
        long bytes = 0;
        for (RemoteSubscriber subscriber : subscribers) {
            boolean active = subscriber.isActive();
            messages += active ? subscriber.options.maxOutstandingMessages() : subscriber.started;
            bytes = LongMath.saturatedAdd(
                    bytes, active ? subscriber.options.maxOutstandingBytes() : subscriber.startedBytes);
        }
        return leases.count() < messages && leases.bytes() < bytes;
    }
}
