package dev.serai.server.push;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.server.api.PendingPublishes;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.apache.hc.client5.http.DnsResolver;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one {@link Pusher} for each push subscription. Its state belongs to the {@link Scheduler}'s thread. */
final class Pushers {

    private static final Logger LOG = LoggerFactory.getLogger(Pushers.class);

    private static final long RETRY_MILLIS = 1_000;

    /** The lease outlasts any request, so that only the request's own deadline decides. */
    private static final SubscriberOptions SUBSCRIBER =
            new SubscriberOptions(Pace.MAX_WINDOW, 32L << 20, Duration.ofHours(1), true);

    private final Broker broker;
    private final Scheduler scheduler;
    private final Function<Subscription, Endpoint> endpoints;
    private final PendingPublishes answers;
    private final DnsResolver names;
    private final ExecutorService workers = Executors.newCachedThreadPool(new ThreadFactoryBuilder()
            .setNameFormat("serai-push-worker-%d")
            .setDaemon(true)
            .build());

    private final RequestCounts counts = new RequestCounts();
    private final Map<String, Pusher> current = new HashMap<>();

    /** Also those that have stopped, but still have requests open. */
    private final Set<Pusher> running = new HashSet<>();

    /** Answers come in no certain order, so each subscription has one question open; true if another must follow. */
    private final Map<String, Boolean> refreshing = new HashMap<>();

    /** Made for the first push subscription, so that a broker with none starts none of its threads. */
    private @Nullable PushClient client;

    private boolean stopped;

    Pushers(
            Broker broker,
            Scheduler scheduler,
            Function<Subscription, Endpoint> endpoints,
            PendingPublishes answers,
            DnsResolver names) {
        this.broker = broker;
        this.scheduler = scheduler;
        this.endpoints = endpoints;
        this.answers = answers;
        this.names = names;
    }

    /** Starts, changes or stops the pusher of a subscription, as its settings now are. */
    void refresh(String name) {
        if (stopped || refreshing.merge(name, false, (again, unused) -> true)) {
            return;
        }
        var unused = broker.getSubscription(name)
                .thenComposeAsync(this::apply, scheduler)
                .whenCompleteAsync((applied, failure) -> refreshed(name, failure), scheduler);
    }

    /** Starts no more requests, and completes once those that are open have ended. */
    CompletableFuture<Void> stop() {
        stopped = true;
        List<Pusher> all = List.copyOf(running);
        all.forEach(Pusher::stop);
        return CompletableFuture.allOf(all.stream().map(Pusher::drained).toArray(CompletableFuture<?>[]::new));
    }

    /** For any thread. */
    RequestCounts counts() {
        return counts;
    }

    void giveUp() {
        running.forEach(Pusher::giveUp);
    }

    /** For after the scheduler has ended. */
    void close() {
        workers.shutdownNow();
        if (client != null) {
            client.close();
        }
    }

    private CompletableFuture<Void> apply(Subscription settings) {
        Pusher pusher = current.get(settings.getName());
        if (stopped || !PushRules.pushes(settings) || settings.getDetached()) {
            retire(settings.getName());
        } else if (pusher != null) {
            pusher.change(endpoints.apply(settings));
        } else {
            Endpoint endpoint = endpoints.apply(settings);
            return broker.subscribe(settings.getName(), SUBSCRIBER)
                    .thenAcceptAsync(subscriber -> start(endpoint, subscriber), scheduler);
        }
        return CompletableFuture.completedFuture(null);
    }

    private void start(Endpoint endpoint, Subscriber subscriber) {
        if (stopped) {
            subscriber.close();
            return;
        }
        if (client == null) {
            client = new PushClient(names);
        }
        String name = endpoint.subscription().getName();
        Pusher pusher = new Pusher(
                endpoint, subscriber, new Pusher.Shared(broker, scheduler, client, workers, counts, answers), () -> {
                    retire(name);
                    refresh(name);
                });
        current.put(name, pusher);
        counts.begin(name);
        running.add(pusher);
        var unused = pusher.drained().thenRun(() -> running.remove(pusher));
        pusher.pump();
    }

    private void refreshed(String name, @Nullable Throwable failure) {
        if (Boolean.TRUE.equals(refreshing.remove(name))) {
            refresh(name);
        } else if (failure != null) {
            Code code = failure.getCause() instanceof BrokerException refusal ? refusal.code() : Code.INTERNAL;
            if (code == Code.NOT_FOUND) {
                retire(name);
                return;
            }
            // The broker reports its own outage, and a subscription may have just changed to pull.
            if (code != Code.UNAVAILABLE && code != Code.FAILED_PRECONDITION) {
                LOG.error("Cannot push the messages of {}; trying again.", name, failure);
            }
            scheduler.after(RETRY_MILLIS, () -> refresh(name));
        }
    }

    private void retire(String name) {
        counts.forget(name);
        Pusher pusher = current.remove(name);
        if (pusher != null) {
            pusher.stop();
        }
    }
}
