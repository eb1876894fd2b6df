package dev.serai.server.api;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.pubsub.v1.PublishRequest;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/** Passes publishes to the broker in their order of arrival, on a thread that the broker may block. */
final class PublishQueue implements AutoCloseable {

    /**
     * More than the broker and one connection can hold together, so a publish is refused only when many connections
     * send at once.
     */
    private static final int MAX_PENDING_BYTES = 128 << 20;

    /** Roughly what a parsed message, or one of its attributes, takes on the heap beyond its bytes. */
    private static final int OBJECT_BYTES = 128;

    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);

    private final Broker broker;
    private final PendingPublishes pendingPublishes;
    private final Semaphore freeBytes = new Semaphore(MAX_PENDING_BYTES);
    private final WorkerThread thread = new WorkerThread("serai-publish");

    PublishQueue(Broker broker, PendingPublishes pendingPublishes) {
        this.broker = broker;
        this.pendingPublishes = pendingPublishes;
    }

    CompletableFuture<List<String>> publish(PublishRequest request, CallContext call) {
        int heapBytes = request.getSerializedSize()
                + request.getMessagesList().stream()
                        .mapToInt(message -> OBJECT_BYTES * (1 + message.getAttributesCount()))
                        .sum();
        if (!freeBytes.tryAcquire(heapBytes)) {
            throw new BrokerException(
                    Code.RESOURCE_EXHAUSTED, "Publishes arrive faster than they can be stored; try again.");
        }
        CompletableFuture<List<String>> ids = CompletableFuture.completedFuture(request)
                .thenComposeAsync(
                        queued -> {
                            pendingPublishes.add(queued.getTopic(), call);
                            return broker.publish(queued.getTopic(), queued.getMessagesList());
                        },
                        thread);
        var unused = ids.whenComplete((stored, failure) -> freeBytes.release(heapBytes));
        return ids;
    }

    /** Runs the action once the broker has taken every publish that is waiting now. */
    void runAfterQueued(Runnable action) {
        try {
            thread.execute(action);
        } catch (BrokerException closed) {
            action.run();
        }
    }

    /** Waits for the results, since a client that got no response would publish its messages again. */
    @Override
    public void close() {
        thread.close();
        if (Uninterruptibles.tryAcquireUninterruptibly(freeBytes, MAX_PENDING_BYTES, STOP_TIMEOUT)) {
            freeBytes.release(MAX_PENDING_BYTES);
        }
    }
}
