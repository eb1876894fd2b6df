package dev.serai.server.api;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import io.grpc.Deadline;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tracks the Pull and StreamingPull calls that are open, so that a stop can end them, and the streams that have just
 * ended.
 *
 * <p>The end of a stream does not mean that its client is gone. Node's client replaces each stream every 15 minutes,
 * and every client opens a new one after an error, while its handlers continue. So leases are shortened only if the
 * client does not come back.
 */
final class OpenPulls implements AutoCloseable {

    /** A pull that ends when the server stops. */
    interface Stoppable {
        void stop();
    }

    /** A client of one subscription, known by its {@code client_id} if it is {@code named}, or else its connection. */
    record Client(String subscription, String identity, boolean named) {}

    /** Time for an empty response to reach its client before the deadline. */
    private static final Duration DEADLINE_MARGIN = Duration.ofMillis(500);

    private final Broker broker;
    private final ServerTimeouts timeouts;
    private final PendingPublishes pendingPublishes;
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(
            1, work -> ThreadGuard.daemon("serai-pull-timer", work), new ThreadPoolExecutor.DiscardPolicy());
    private final Set<Stoppable> open = new HashSet<>();
    private final Multiset<Client> streaming = HashMultiset.create();
    private final SetMultimap<Client, Pulls.Stream> awaitingReopen = HashMultimap.create();
    private boolean closed;

    OpenPulls(Broker broker, ServerTimeouts timeouts, PendingPublishes pendingPublishes) {
        this.broker = broker;
        this.timeouts = timeouts;
        this.pendingPublishes = pendingPublishes;
        timer.setRemoveOnCancelPolicy(true);
    }

    /** Refuses once the server is stopping. */
    synchronized void add(Stoppable pull) {
        if (closed) {
            throw Statuses.stopping();
        }
        open.add(pull);
    }

    synchronized void remove(Stoppable pull) {
        open.remove(pull);
    }

    Future<?> whenIdleTooLong(@Nullable Deadline deadline, Runnable action) {
        long millis = timeouts.idlePull().toMillis();
        if (deadline != null) {
            long left = deadline.timeRemaining(TimeUnit.MILLISECONDS);
            millis = Math.min(millis, Math.max(left - DEADLINE_MARGIN.toMillis(), left / 2));
        }
        return timer.schedule(action, millis, TimeUnit.MILLISECONDS);
    }

    /** Completes with a stream's batch once the responses to its messages' publishes have been sent. */
    CompletableFuture<List<ReceivedMessage>> whenDeliverable(Pulls.Stream stream, List<ReceivedMessage> batch) {
        return pendingPublishes.whenDeliverable(stream.subscription().getTopic(), batch);
    }

    /** Hands back a batch that did not reach its client, at no cost in attempts. If that fails, the leases run out. */
    void release(Pulls.Stream stream, List<String> ackIds) {
        var unused = broker.pulls().release(stream.subscription().getName(), ackIds);
    }

    synchronized void streamOpened(Client client) {
        streaming.add(client);
        awaitingReopen.removeAll(client);
    }

    /**
     * A client that had stopped reading keeps its leases. Google's clients do that while their handlers are busy, and
     * open another stream only when they read again.
     */
    synchronized void streamEnded(Client client, Pulls.Stream stream, boolean stoppedReading) {
        stream.close();
        streaming.remove(client);
        // After a network fault, a client may be back before its old stream is seen to end.
        boolean isBack = client.named() && streaming.contains(client);
        if (!closed && !isBack && !stoppedReading) {
            awaitingReopen.put(client, stream);
            var unused = timer.schedule(
                    () -> abandon(client, stream), timeouts.streamReopen().toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public void close() {
        List<Stoppable> toStop;
        synchronized (this) {
            closed = true;
            toStop = List.copyOf(open);
        }
        timer.shutdownNow();
        toStop.forEach(Stoppable::stop);
    }

    private synchronized void abandon(Client client, Pulls.Stream stream) {
        if (awaitingReopen.remove(client, stream)) {
            stream.abandon(timeouts.leaseGrace());
        }
    }
}
