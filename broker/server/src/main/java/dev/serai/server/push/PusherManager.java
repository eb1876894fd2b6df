package dev.serai.server.push;

import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.server.api.PendingPublishes;
import dev.serai.server.api.Workers;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import org.apache.hc.client5.http.DnsResolver;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Keeps one {@link Pusher} for each push subscription. Its state belongs to the {@link PushEventLoop}'s thread. */
final class PusherManager {

    private static final Logger LOG = SummarizingLogger.of(PusherManager.class);

    private static final long RETRY_MILLIS = 1_000;

    /** A subscription takes one at a time, so this many can wait for a name or a token before others are delayed. */
    private static final int WORKER_THREADS = 16;

    /** The lease outlasts any request, so that only the request's own deadline decides. */
    private static final SubscriberOptions SUBSCRIBER_OPTIONS =
            new SubscriberOptions(PushWindow.MAX_SIZE, 32L << 20, Duration.ofHours(1), true);

    private final Broker broker;
    private final PushEventLoop loop;
    private final Function<Subscription, PushRequestFactory> requestFactories;
    private final PendingPublishes pendingPublishes;
    private final RequestCounts counts;
    private final DnsResolver dns;
    private final ThreadGuard guard;
    private final SharedWindow sharedWindow;
    private final ExecutorService workers = Workers.newPool("serai-push-worker", WORKER_THREADS);
    private final Map<String, Pusher> bySubscription = new HashMap<>();

    /** All pushers, including those that have stopped but still have open requests. */
    private final Set<Pusher> running = new HashSet<>();

    /**
     * The subscriptions whose settings are being read. Results may come in any order, so each has only one read at a
     * time. The value is true if another read must follow.
     */
    private final Map<String, Boolean> refreshing = new HashMap<>();

    /** Made for the first push subscription, so that a broker with none starts none of its threads. */
    private @Nullable PushClient client;

    private boolean stopped;

    PusherManager(
            Broker broker,
            PushEventLoop loop,
            Function<Subscription, PushRequestFactory> requestFactories,
            PendingPublishes pendingPublishes,
            RequestCounts counts,
            DnsResolver dns,
            ThreadGuard guard,
            MemoryBudget budget) {
        this.broker = broker;
        this.loop = loop;
        this.requestFactories = requestFactories;
        this.pendingPublishes = pendingPublishes;
        this.counts = counts;
        this.dns = dns;
        this.guard = guard;
        sharedWindow = new SharedWindow(budget);
    }

    /** Reads a subscription's settings, and starts, changes or stops its pusher to match them. */
    void refresh(String name) {
        if (stopped || refreshing.merge(name, false, (again, unused) -> true)) {
            return;
        }
        var unused = broker.getSubscription(name)
                .thenComposeAsync(this::apply, loop)
                .whenCompleteAsync((applied, failure) -> refreshed(name, failure), loop);
    }

    /** Starts no more requests, and completes once those that are open have ended. */
    CompletableFuture<Void> stop() {
        stopped = true;
        List<Pusher> all = List.copyOf(running);
        all.forEach(Pusher::stop);
        return CompletableFuture.allOf(all.stream().map(Pusher::finished).toArray(CompletableFuture<?>[]::new));
    }

    /** For a failure, after which a request may never end. Closing the subscribers lets their leases end. */
    void stopAtOnce() {
        stopped = true;
        List.copyOf(running).forEach(Pusher::stopAtOnce);
    }

    void abortRequests() {
        running.forEach(Pusher::abortRequests);
    }

    /** Call this after the event loop has stopped. */
    void close() {
        workers.shutdownNow();
        if (client != null) {
            client.close();
        }
    }

    private CompletableFuture<Void> apply(Subscription settings) {
        Pusher pusher = bySubscription.get(settings.getName());
        if (stopped || !PushRules.pushes(settings) || settings.getDetached()) {
            remove(settings.getName());
        } else if (pusher != null) {
            pusher.reconfigure(requestFactories.apply(settings));
        } else {
            PushRequestFactory requests = requestFactories.apply(settings);
            return broker.subscribe(settings.getName(), SUBSCRIBER_OPTIONS)
                    .thenAcceptAsync(subscriber -> start(requests, subscriber), loop);
        }
        return CompletableFuture.completedFuture(null);
    }

    private void start(PushRequestFactory requests, Subscriber subscriber) {
        if (stopped) {
            subscriber.close();
            return;
        }
        if (client == null) {
            client = new PushClient(dns, guard);
        }
        String name = requests.subscription().getName();
        Pusher pusher = new Pusher(
                requests,
                subscriber,
                new PushSender(client, pendingPublishes, workers),
                loop,
                sharedWindow,
                counts,
                this::brokerIsDown,
                () -> {
                    remove(name);
                    refresh(name);
                });
        bySubscription.put(name, pusher);
        counts.begin(name);
        running.add(pusher);
        var unused = pusher.finished().thenRun(() -> running.remove(pusher));
        pusher.startRequests();
    }

    private boolean brokerIsDown() {
        return broker.health().state() == BrokerHealth.State.DOWN;
    }

    private void refreshed(String name, @Nullable Throwable failure) {
        if (Boolean.TRUE.equals(refreshing.remove(name))) {
            refresh(name);
        } else if (failure != null) {
            Code code = failure.getCause() instanceof BrokerException refusal ? refusal.code() : Code.INTERNAL;
            if (code == Code.NOT_FOUND) {
                remove(name);
                return;
            }
            // The broker reports its own outage, and a subscription may have just changed to pull.
            if (code != Code.UNAVAILABLE && code != Code.FAILED_PRECONDITION) {
                LOG.error("Cannot push the messages of {}; trying again.", name, failure);
            }
            loop.after(RETRY_MILLIS, () -> refresh(name));
        }
    }

    private void remove(String name) {
        counts.forget(name);
        Pusher pusher = bySubscription.remove(name);
        if (pusher != null) {
            pusher.stop();
        }
    }
}
