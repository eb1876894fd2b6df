package dev.serai.server.api;

import static java.util.Objects.requireNonNull;

import com.google.pubsub.v1.PublishRequest;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.concurrent.PendingFutures;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * Passes publishes to the broker, on threads that the broker may block and that check the schemas. The publishes of a
 * topic take one thread at a time, in their order of arrival, so that a slow topic holds up no other. Large ones queue
 * apart from small ones.
 */
final class PublishQueue implements AutoCloseable {

    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

    private record TopicQueue(String topic, Executor threads) {}

    private final Broker broker;
    private final PendingPublishes pendingPublishes;
    private final Workers workers = new Workers("serai-publish", 8, 4);

    /** A queue is here for as long as a thread is, or is about to be, at work on it. */
    private final Map<TopicQueue, List<Runnable>> queued = new HashMap<>();

    private final PendingFutures unanswered = new PendingFutures();
    private boolean closed;

    PublishQueue(Broker broker, PendingPublishes pendingPublishes) {
        this.broker = broker;
        this.pendingPublishes = pendingPublishes;
    }

    synchronized CompletableFuture<List<String>> publish(PublishRequest request, CallContext call) {
        if (closed) {
            throw Statuses.stopping();
        }
        TopicQueue queue = new TopicQueue(request.getTopic(), workers.forSize(request.getSerializedSize()));
        CompletableFuture<List<String>> ids = CompletableFuture.completedFuture(request)
                .thenComposeAsync(
                        next -> {
                            pendingPublishes.add(next.getTopic(), call);
                            return broker.publish(next.getTopic(), next.getMessagesList());
                        },
                        task -> enqueue(queue, task));
        return unanswered.add(ids);
    }

    /** Waits for the results, since a client that got no response would publish its messages again. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        PendingFutures.await(unanswered.all(), STOP_TIMEOUT);
        workers.close();
    }

    private synchronized void enqueue(TopicQueue queue, Runnable task) {
        if (!queued.containsKey(queue)) {
            queue.threads().execute(() -> drain(queue));
        }
        queued.computeIfAbsent(queue, absent -> new ArrayList<>()).add(task);
    }

    /** Runs the tasks that wait now. Later ones go behind the other topics, so that a busy topic cannot keep a thread. */
    private void drain(TopicQueue queue) {
        List<Runnable> tasks;
        synchronized (this) {
            tasks = requireNonNull(queued.put(queue, new ArrayList<>()));
        }
        tasks.forEach(Runnable::run);
        synchronized (this) {
            if (!queued.remove(queue, List.of())) {
                queue.threads().execute(() -> drain(queue));
            }
        }
    }
}
