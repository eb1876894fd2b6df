package dev.serai.server.push;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.MoreExecutors;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.server.api.PendingPublishes;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Pushes the messages of one subscription. Its state belongs to the {@link Scheduler}'s thread. */
final class Pusher {

    private static final Logger LOG = LoggerFactory.getLogger(Pusher.class);

    private static final long QUIET_MILLIS = 60_000;

    /** What all pushers use. */
    record Shared(
            Broker broker,
            Scheduler scheduler,
            PushClient client,
            Executor workers,
            RequestCounts counts,
            PendingPublishes answers) {}

    /**
     * A request that has no result yet.
     *
     * @param round the value of {@link #round} when it started
     */
    private record Open(Post post, Scheduler.Timer deadline, long round) {}

    private final Subscriber subscriber;
    private final Scheduler scheduler;
    private final Shared shared;

    /** Runs what may block, on one thread at most: getting a token, and looking up the host. */
    private final Executor worker;

    private final Runnable onLost;
    private final Map<Delivery, Open> open = new HashMap<>();
    private final CompletableFuture<@Nullable Void> drained = new CompletableFuture<>();

    private Endpoint endpoint;
    private Pace pace = new Pace();
    private Scheduler.@Nullable Timer pause;
    private boolean awaitingMessages;
    private boolean stopped;
    private boolean givenUp;
    private boolean warned;
    private long quietUntilMillis = Long.MIN_VALUE;

    /** Goes up at each pause, so that requests which fail together slow the subscription only once. */
    private long round;

    /**
     * Call {@link #pump} to start.
     *
     * @param onLost runs if the broker ends the subscriber, and must {@link #stop} this pusher
     */
    Pusher(Endpoint endpoint, Subscriber subscriber, Shared shared, Runnable onLost) {
        this.endpoint = endpoint;
        this.subscriber = subscriber;
        this.shared = shared;
        scheduler = shared.scheduler();
        worker = MoreExecutors.newSequentialExecutor(shared.workers());
        this.onLost = onLost;
    }

    /** The change may be the cure for a failure, so it starts afresh. */
    void change(Endpoint changed) {
        endpoint = changed;
        pace = new Pace();
        round++;
        resume();
    }

    /** Starts as many requests as it may, and has itself called again when there are more messages. */
    void pump() {
        int room = pace.window() - open.size();
        if (stopped || pause != null || room <= 0) {
            return;
        }
        List<Delivery> deliveries;
        try {
            deliveries = subscriber.receive(room, Duration.ZERO);
        } catch (BrokerException ended) {
            onLost.run();
            return;
        } catch (InterruptedException e) {
            // Nobody may stop the scheduler's thread that way.
            deliveries = List.of();
        }
        deliveries.forEach(this::send);
        if (deliveries.size() < room && !awaitingMessages) {
            awaitingMessages = true;
            var unused = subscriber.whenReady().thenRun(() -> scheduler.execute(this::wake));
        }
    }

    private void wake() {
        awaitingMessages = false;
        // The subscribers of a closed broker are for ever ready, and empty.
        if (!stopped && shared.broker().health().state() == BrokerHealth.State.DOWN) {
            onLost.run();
        }
        pump();
    }

    /** Starts no more requests. Those that are open run on. */
    void stop() {
        stopped = true;
        subscriber.pause();
        closeIfDrained();
    }

    /** Completes once it has stopped, and its last request has ended. */
    CompletableFuture<Void> drained() {
        return drained;
    }

    /** Cuts off the open requests, at no cost to their messages. */
    void giveUp() {
        givenUp = true;
        open.values().forEach(request -> request.post().abort("the server stopped"));
    }

    private void send(Delivery delivery) {
        Endpoint target = endpoint;
        Post post = new Post(result -> scheduler.execute(() -> settle(delivery, result)));
        int seconds = target.subscription().getAckDeadlineSeconds();
        Scheduler.Timer deadline = scheduler.after(
                TimeUnit.SECONDS.toMillis(seconds), () -> post.abort("the ack deadline of " + seconds + " s passed"));
        open.put(delivery, new Open(post, deadline, round));
        var unused = shared.answers()
                .whenAnswered(target.subscription().getTopic(), delivery.message())
                .thenRunAsync(() -> post(target, delivery, post), worker);
    }

    private void post(Endpoint target, Delivery delivery, Post post) {
        try {
            if (!post.isEnded()) {
                shared.client().send(target.request(delivery), post);
            }
        } catch (IOException | RuntimeException e) {
            post.failed(e);
        }
    }

    private void settle(Delivery delivery, Result result) {
        Open request = requireNonNull(open.remove(delivery));
        scheduler.cancel(request.deadline());
        shared.counts().count(name(), result.response());
        if (result.kind() == Result.Kind.ACKED) {
            delivery.ack();
            succeeded();
        } else {
            if (request.round() == round && !stopped) {
                backOff(result);
            }
            if (result.kind() == Result.Kind.NOT_SENT || givenUp) {
                delivery.release();
            } else {
                delivery.nack(result.reason());
            }
        }
        closeIfDrained();
        pump();
    }

    private void succeeded() {
        pace.succeeded(open.size() + 1);
        if (warned) {
            warned = false;
            LOG.info("The push endpoint of {} has accepted a message again.", name());
        }
    }

    private void backOff(Result result) {
        round++;
        subscriber.pause();
        pause = scheduler.after(pace.failed(), this::resume);
        if (scheduler.now() >= quietUntilMillis) {
            quietUntilMillis = scheduler.now() + QUIET_MILLIS;
            warned = true;
            LOG.warn("{} pauses, and will push again. {}", name(), result.reason());
        }
    }

    private void resume() {
        if (pause != null) {
            scheduler.cancel(pause);
            pause = null;
        }
        if (!stopped) {
            subscriber.resume();
            pump();
        }
    }

    private void closeIfDrained() {
        if (stopped && open.isEmpty()) {
            subscriber.close();
            drained.complete(null);
        }
    }

    private String name() {
        return endpoint.subscription().getName();
    }
}
