package dev.serai.server.api;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.internal.concurrent.Callbacks;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * The publishes whose responses have not been sent yet. Deliveries wait for them, so that a client has a message's id
 * before the message can reach it.
 *
 * <p>Only the response shows which ids a publish got. So a delivery waits for each pending publish to its topic that
 * began no later than the message's publish time. A backlog is older than all of them, and does not wait.
 *
 * <p>A response that takes too long is overdue. Nothing waits for that connection again until the response has been
 * sent, so a publisher that has stalled delays deliveries only once.
 */
public final class PendingPublishes {

    private record Publish(String topic, long startMillis, CallContext call) {}

    private final Duration maxWait;

    /** A publish ends on its transport's event loop, which must not do the work of the deliveries that waited. */
    private final Executor deliveries = new Callbacks();

    /** By topic, oldest first. */
    private final SetMultimap<String, Publish> pending = LinkedHashMultimap.create();

    /** By connection. */
    private final SetMultimap<String, Publish> overdue = HashMultimap.create();

    /** Makes a delivery wait for this long at most. */
    public PendingPublishes(Duration maxWait) {
        this.maxWait = maxWait;
    }

    /** Notes a publish that is about to go to the broker. It is pending until its call ends. */
    public void add(String topic, CallContext call) {
        Publish publish;
        synchronized (this) {
            if (overdue.containsKey(call.connection())) {
                return;
            }
            publish = new Publish(topic, System.currentTimeMillis(), call);
            pending.put(topic, publish);
        }
        var unused = call.ended().thenRun(() -> remove(publish));
    }

    /** Completes once a message of the topic may be delivered. It never fails. */
    public CompletableFuture<?> whenDeliverable(String topic, PubsubMessage message) {
        return whenDeliverable(topic, publishMillis(message));
    }

    /** Completes with a batch once it may be delivered. */
    CompletableFuture<List<ReceivedMessage>> whenDeliverable(String topic, List<ReceivedMessage> batch) {
        long newest = batch.stream()
                .mapToLong(received -> publishMillis(received.getMessage()))
                .max()
                .orElse(Long.MIN_VALUE);
        return whenDeliverable(topic, newest).thenApply(sent -> batch);
    }

    private CompletableFuture<?> whenDeliverable(String topic, long publishMillis) {
        List<Publish> awaited = startedBy(topic, publishMillis);
        if (awaited.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        return CompletableFuture.allOf(
                        awaited.stream().map(publish -> publish.call().ended()).toArray(CompletableFuture<?>[]::new))
                .orTimeout(maxWait.toNanos(), TimeUnit.NANOSECONDS)
                .handleAsync(
                        (sent, timeout) -> {
                            if (timeout != null) {
                                markOverdue(awaited);
                            }
                            return null;
                        },
                        deliveries);
    }

    private synchronized List<Publish> startedBy(String topic, long millis) {
        return pending.get(topic).stream()
                .takeWhile(publish -> publish.startMillis() <= millis)
                .filter(publish -> !overdue.containsKey(publish.call().connection()))
                .toList();
    }

    private synchronized void markOverdue(List<Publish> awaited) {
        for (Publish publish : awaited) {
            if (pending.remove(publish.topic(), publish)) {
                overdue.put(publish.call().connection(), publish);
            }
        }
    }

    private synchronized void remove(Publish publish) {
        pending.remove(publish.topic(), publish);
        overdue.remove(publish.call().connection(), publish);
    }

    private static long publishMillis(PubsubMessage message) {
        return Timestamps.toMillis(message.getPublishTime());
    }
}
