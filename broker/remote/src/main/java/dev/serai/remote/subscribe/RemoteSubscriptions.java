package dev.serai.remote.subscribe;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.cloud.pubsub.v1.stub.SubscriberStub;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.deduplication.ProcessedKeyStore;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.remote.connection.ServerConnection;
import dev.serai.remote.connection.UserCalls;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** The subscriptions of one remote broker that this process consumes, by their full names. It is thread-safe. */
public final class RemoteSubscriptions {

    /** How often {@link #tick} must be called. */
    public static final Duration TICK_INTERVAL = Duration.ofMillis(100);

    private final Function<String, RemoteSubscription> factory;
    private final Map<String, RemoteSubscription> byName = new ConcurrentHashMap<>();

    public RemoteSubscriptions(
            ServerConnection connection,
            SubscriberStub stub,
            UserCalls userCalls,
            Executor callbacks,
            BrokerClock clock,
            MemoryBudget budget,
            DeadLetterPublisher deadLetters,
            ProcessedKeyStore processedKeys) {
        AtomicInteger subscribers = new AtomicInteger();
        factory = name -> new RemoteSubscription(
                name,
                connection,
                stub,
                userCalls,
                callbacks,
                clock,
                new SubscriptionMemory(budget, subscribers),
                deadLetters,
                processedKeys);
    }

    /** Adds a subscriber. The settings are empty if the credentials may not read them. */
    public Subscriber subscribe(
            String name, Subscription settings, Set<Capability> ofServer, SubscriberOptions options) {
        if (settings.getDetached() || settings.hasPushConfig()) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION,
                    settings.getName() + " is " + (settings.getDetached() ? "detached" : "a push subscription")
                            + ", so it cannot be pulled from.");
        }
        return byName.computeIfAbsent(name, factory).attach(settings, ofServer, options);
    }

    /** Does the work that depends on time, such as renewing leases. It does not block. */
    public void tick() {
        byName.values().forEach(RemoteSubscription::tick);
    }

    /** Completes once the server has every ack and nack of a subscription that was made before this call. */
    public CompletableFuture<?> flushAcks(String name) {
        RemoteSubscription subscription = byName.get(name);
        return subscription == null ? completedFuture(true) : subscription.flushAcks();
    }

    /** Asks the server at once whether a subscription is paused, and completes once its consumers have followed that. */
    public CompletableFuture<?> checkPause(String name) {
        RemoteSubscription subscription = byName.get(name);
        return subscription == null ? completedFuture(true) : subscription.checkPause();
    }

    /** Forgets the messages of a subscription and ends their deliveries, without telling the server. */
    public void forgetMessages(String name) {
        RemoteSubscription subscription = byName.get(name);
        if (subscription != null) {
            subscription.forgetMessages();
        }
    }

    /** Fails the subscribers of a subscription that can no longer be consumed. */
    public void remove(String name, BrokerException cause) {
        RemoteSubscription subscription = byName.remove(name);
        if (subscription != null) {
            subscription.fail(cause);
        }
    }

    /** Fails all subscribers at once, and leaves their leases to end. */
    public void removeAll(BrokerException cause) {
        byName.keySet().forEach(name -> remove(name, cause));
    }

    /** Fails all subscribers, and completes once no more messages can arrive. */
    public CompletableFuture<?> stopPulling() {
        return onAll(RemoteSubscription::stopPulling);
    }

    /** Nacks the messages that have not started, and completes once the server has all acks and nacks. */
    public CompletableFuture<?> close() {
        return onAll(RemoteSubscription::close);
    }

    private CompletableFuture<?> onAll(Function<RemoteSubscription, CompletableFuture<?>> action) {
        return CompletableFuture.allOf(byName.values().stream().map(action).toArray(CompletableFuture<?>[]::new));
    }
}
