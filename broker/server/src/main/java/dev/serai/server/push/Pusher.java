package dev.serai.server.push;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Longs;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.internal.text.LogThrottle;
import dev.serai.server.api.ServerTimeouts;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Pushes the messages of one subscription. Its state belongs to the {@link PushEventLoop}'s thread. */
final class Pusher {

    private static final Logger LOG = LoggerFactory.getLogger(Pusher.class);

    /**
     * A request that has no result yet.
     *
     * @param generation the value of {@link #generation} when it started
     */
    private record OpenRequest(PushCall call, PushEventLoop.Timer nextCheck, long generation) {}

    private final Subscriber subscriber;
    private final PushSender sender;
    private final PushEventLoop loop;
    private final SharedWindow sharedWindow;
    private final RequestCounts counts;
    private final BooleanSupplier brokerIsDown;
    private final Runnable onSubscriberEnded;
    private final Map<Delivery, OpenRequest> open = new HashMap<>();
    private final CompletableFuture<@Nullable Void> finished = new CompletableFuture<>();
    private final LogThrottle warning = new LogThrottle(Duration.ofMinutes(1));

    private PushRequestFactory requests;
    private PushWindow window = new PushWindow();
    private PushEventLoop.@Nullable Timer pause;
    private boolean awaitingMessages;
    private boolean stopped;
    private boolean aborted;
    private boolean warned;

    /** Goes up at each pause, so that requests which fail together slow the subscription only once. */
    private long generation;

    /**
     * Call {@link #startRequests} to start.
     *
     * @param onSubscriberEnded runs if the broker ends the subscriber, and must {@link #stop} this pusher
     */
    Pusher(
            PushRequestFactory requests,
            Subscriber subscriber,
            PushSender sender,
            PushEventLoop loop,
            SharedWindow sharedWindow,
            RequestCounts counts,
            BooleanSupplier brokerIsDown,
            Runnable onSubscriberEnded) {
        this.requests = requests;
        this.subscriber = subscriber;
        this.sender = sender;
        this.loop = loop;
        this.sharedWindow = sharedWindow;
        this.counts = counts;
        this.brokerIsDown = brokerIsDown;
        this.onSubscriberEnded = onSubscriberEnded;
    }

    /** Uses new settings. They may fix a failure, so the window and the backoff start again. */
    void reconfigure(PushRequestFactory changed) {
        requests = changed;
        window = new PushWindow();
        generation++;
        resume();
    }

    /** Starts as many requests as the window allows. It is called again when there are more messages. */
    void startRequests() {
        int room = Math.min(window.size() - open.size(), sharedWindow.room(this));
        if (stopped || pause != null || room <= 0) {
            return;
        }
        List<Delivery> deliveries;
        try {
            deliveries = subscriber.receive(room, Duration.ZERO);
        } catch (BrokerException ended) {
            onSubscriberEnded.run();
            return;
        } catch (InterruptedException e) {
            // An interrupt must not stop the event loop.
            deliveries = List.of();
        }
        deliveries.forEach(this::send);
        if (deliveries.size() < room && !awaitingMessages) {
            awaitingMessages = true;
            var unused = subscriber.whenReady().thenRun(() -> loop.execute(this::onMessagesReady));
        }
    }

    private void onMessagesReady() {
        awaitingMessages = false;
        // The subscriber of a closed broker is always ready and has no messages, so this would spin.
        if (!stopped && brokerIsDown.getAsBoolean()) {
            onSubscriberEnded.run();
        }
        startRequests();
    }

    /** Starts no more requests. Those that are open continue. */
    void stop() {
        stopped = true;
        subscriber.pause();
        closeIfFinished();
    }

    /** Stops without waiting for the open requests. */
    void stopAtOnce() {
        stopped = true;
        abortRequests();
        subscriber.close();
        finished.complete(null);
    }

    /** Completes once it has stopped, and its last request has ended. */
    CompletableFuture<Void> finished() {
        return finished;
    }

    /** Aborts the open requests. Their messages are released, which uses no delivery attempt. */
    void abortRequests() {
        aborted = true;
        open.values().forEach(request -> request.call().abort("the server stopped"));
    }

    private void send(Delivery delivery) {

        PushCall call = new PushCall(loop.clock(), result -> loop.execute(() -> settle(delivery, result)));
        sharedWindow.opened(this);
        watch(delivery, call, generation, loop.now(), requests.subscription().getAckDeadlineSeconds());
        sender.send(requests, delivery, call);
    }

    /** Aborts a request if its ack deadline has passed or its endpoint has stopped reading, and else looks again later. */
    private void watch(Delivery delivery, PushCall call, long startedIn, long startMillis, int deadlineSeconds) {
        long now = loop.now();
        long untilDeadline = startMillis + TimeUnit.SECONDS.toMillis(deadlineSeconds) - now;
        Duration stall = ServerTimeouts.DEFAULT.stall();
        if (untilDeadline <= 0) {
            call.abort("the ack deadline of " + deadlineSeconds + " s passed");
        } else if (call.bodyTimer().isDue(now)) {
            call.abort("it stopped reading the request for " + stall.toSeconds() + " s");
        } else {
            long wait =
                    Longs.min(untilDeadline, stall.toMillis(), call.bodyTimer().millisLeft(now));
            PushEventLoop.Timer next =
                    loop.after(wait, () -> watch(delivery, call, startedIn, startMillis, deadlineSeconds));
            open.put(delivery, new OpenRequest(call, next, startedIn));
        }
    }

    private void settle(Delivery delivery, PushResult result) {
        OpenRequest request = requireNonNull(open.remove(delivery));
        loop.cancel(request.nextCheck());
        sharedWindow.closed(this);
        counts.count(name(), result.response());
        if (result.kind() == PushResult.Kind.ACKED) {
            delivery.ack();
            succeeded();
        } else {
            if (request.generation() == generation && !stopped) {
                backOff(result);
            }
            if (result.kind() == PushResult.Kind.NOT_SENT || aborted) {
                delivery.release();
            } else {
                delivery.nack(result.reason());
            }
        }
        closeIfFinished();
        startRequests();
    }

    private void succeeded() {
        window.succeeded(open.size() + 1);
        if (warned) {
            warned = false;
            LOG.info("The push endpoint of {} has accepted a message again.", name());
        }
    }

    private void backOff(PushResult result) {
        generation++;
        subscriber.pause();
        pause = loop.after(window.failed(), this::resume);
        if (warning.allows(loop.now())) {
            warned = true;
            LOG.warn("{} pauses, and will push again. {}", name(), result.reason());
        }
    }

    private void resume() {
        if (pause != null) {
            loop.cancel(pause);
            pause = null;
        }
        if (!stopped) {
            subscriber.resume();
            startRequests();
        }
    }

    private void closeIfFinished() {
        if (stopped && open.isEmpty()) {
            subscriber.close();
            finished.complete(null);
        }
    }

    private String name() {
        return requests.subscription().getName();
    }
}
