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

/** Hands publishes to the broker in their order of arrival, on a thread that the broker is free to hold up. */
final class PublishQueue implements AutoCloseable {

    /** Above what the broker and one connection's turns hold together, so that only many at once are ever refused. */
    private static final int MAX_UNANSWERED_BYTES = 128 << 20;

    /** Roughly what a parsed message, or one of its attributes, takes on the heap beyond its bytes. */
    private static final int OBJECT_BYTES = 128;

    private static final Duration STOP_PATIENCE = Duration.ofSeconds(5);

    private final Broker broker;
    private final PendingPublishes answers;
    private final Semaphore room = new Semaphore(MAX_UNANSWERED_BYTES);
    private final Worker thread = new Worker("serai-publish");

    PublishQueue(Broker broker, PendingPublishes answers) {
        this.broker = broker;
        this.answers = answers;
    }

    CompletableFuture<List<String>> publish(PublishRequest request, CallContext call) {
        int weight = request.getSerializedSize()
                + request.getMessagesList().stream()
                        .mapToInt(message -> OBJECT_BYTES * (1 + message.getAttributesCount()))
                        .sum();
        if (!room.tryAcquire(weight)) {
            throw new BrokerException(
                    Code.RESOURCE_EXHAUSTED, "Publishes arrive faster than they can be stored; try again.");
        }
        CompletableFuture<List<String>> ids = CompletableFuture.completedFuture(request)
                .thenComposeAsync(
                        queued -> {
                            answers.add(queued.getTopic(), call);
                            return broker.publish(queued.getTopic(), queued.getMessagesList());
                        },
                        thread);
        var unused = ids.whenComplete((stored, failure) -> room.release(weight));
        return ids;
    }

    /** Runs the action once the broker has taken every publish that is waiting now. */
    void afterWaiting(Runnable action) {
        try {
            thread.execute(action);
        } catch (BrokerException closed) {
            action.run();
        }
    }

    /** Waits for the answers, since a client that missed one would publish its messages again. */
    @Override
    public void close() {
        thread.close();
        if (Uninterruptibles.tryAcquireUninterruptibly(room, MAX_UNANSWERED_BYTES, STOP_PATIENCE)) {
            room.release(MAX_UNANSWERED_BYTES);
        }
    }
}
