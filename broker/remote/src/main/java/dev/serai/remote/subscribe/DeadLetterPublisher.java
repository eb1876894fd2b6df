package dev.serai.remote.subscribe;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.PublishOptions;
import dev.serai.remote.admin.AdminCallCache;
import dev.serai.remote.admin.ResourceClient;
import dev.serai.remote.connection.BrokerAddress;
import dev.serai.remote.connection.RemoteFailures;
import dev.serai.remote.publish.BatchingPublisher;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.slf4j.Logger;

/**
 * Dead-letters a message by publishing the dead letter itself, since Pub/Sub's API has no call for that. It first makes
 * sure that a subscription will receive the dead letter.
 */
public final class DeadLetterPublisher {

    /** Why a message is dead-lettered. */
    enum Cause {
        /** The consumer asked for it. It is published only if a subscription is known to receive it. */
        REQUEST,
        /** Google would dead-letter it now without any check. So it is published unless it is known to get lost. */
        LAST_ATTEMPT
    }

    /** Unless the dead letter is stored, the original message must not be acked. */
    enum Outcome {
        STORED,
        /** Another try may work. */
        POSTPONED,
        /** Only the server can dead-letter this message. */
        REFUSED
    }

    private static final Logger LOG = SummarizingLogger.of(DeadLetterPublisher.class);

    private final BrokerAddress address;
    private final Executor callbacks;
    private final BatchingPublisher publisher;
    private final boolean declares;
    private final AdminCallCache<Subscription> subscriptions;
    private final AdminCallCache<List<String>> subscriptionsOfTopics;
    private final AdminCallCache<Topic> topics;
    private final AdminCallCache<Subscription> createdSubscriptions;

    /** With {@code declares}, it may create a subscription to keep dead letters that none would receive. */
    public DeadLetterPublisher(
            BrokerAddress address,
            Executor callbacks,
            ResourceClient resources,
            BatchingPublisher publisher,
            BrokerClock clock,
            boolean declares) {
        this.address = address;
        this.callbacks = callbacks;
        this.publisher = publisher;
        this.declares = declares;
        subscriptions = new AdminCallCache<>(clock, resources::getSubscription);
        subscriptionsOfTopics = new AdminCallCache<>(clock, resources::listTopicSubscriptions);
        topics = new AdminCallCache<>(clock, resources::getTopic);
        createdSubscriptions = new AdminCallCache<>(clock, topic -> createKeepingSubscription(resources, topic));
    }

    /** Publishes the dead letter of a message. The future never fails. */
    CompletableFuture<Outcome> publish(
            String subscription, PubsubMessage original, int attempts, String reason, Cause cause) {
        return subscriptions
                .get(subscription)
                .thenCompose(source -> {
                    if (!source.hasDeadLetterPolicy()) {
                        return completedFuture(Outcome.REFUSED);
                    }
                    // The limit may have been raised since the consumer started.
                    if (cause == Cause.LAST_ATTEMPT
                            && attempts < source.getDeadLetterPolicy().getMaxDeliveryAttempts()) {
                        return completedFuture(Outcome.POSTPONED);
                    }
                    return publish(
                            source.getDeadLetterPolicy().getDeadLetterTopic(),
                            letter(source, original, attempts, reason),
                            cause);
                })
                .exceptionally(thrown -> {
                    BrokerException failure = RemoteFailures.of(address, thrown);
                    LOG.warn(
                            "Message {} of {} is retried, because it cannot be dead-lettered from here: {}",
                            original.getMessageId(),
                            subscription,
                            failure.getMessage());
                    return failure.code() == Code.PERMISSION_DENIED || failure.code() == Code.INVALID_ARGUMENT
                            ? Outcome.REFUSED
                            : Outcome.POSTPONED;
                });
    }

    /** Whether it is known that nothing would keep the dead letter of a last attempt. The future never fails. */
    CompletableFuture<Boolean> wouldBeLost(String subscription, PubsubMessage original, int attempts, String reason) {
        return subscriptions
                .get(subscription)
                .thenCompose(source -> isKept(
                        DeadLetterRules.topicOf(source),
                        letter(source, original, attempts, reason),
                        Cause.LAST_ATTEMPT))
                .handle((kept, failure) -> failure == null && !kept);
    }

    /** Call this after this process has changed a topic or a subscription. */
    public void clearCaches() {
        Stream.of(subscriptions, subscriptionsOfTopics, topics, createdSubscriptions)
                .forEach(AdminCallCache::clear);
    }

    private static PubsubMessage letter(Subscription source, PubsubMessage original, int attempts, String reason) {
        return DeadLetterRules.letter(source, PublishOptions.escape(original), attempts, reason);
    }

    private CompletableFuture<Outcome> publish(String topic, PubsubMessage deadLetter, Cause cause) {
        return isKept(topic, deadLetter, cause)
                .thenCompose(kept -> kept || !declares
                        ? completedFuture(kept)
                        : createdSubscriptions.get(topic).thenApply(created -> receives(created, topic, deadLetter)))
                // A publish may block, so it needs a callback thread.
                .thenComposeAsync(
                        kept -> kept
                                ? publisher.publish(topic, List.of(deadLetter))
                                : failedFuture(new BrokerException(
                                        Code.FAILED_PRECONDITION,
                                        "No subscription of " + topic + " is known to receive it.")),
                        callbacks)
                .thenApply(ids -> Outcome.STORED);
    }

    private CompletableFuture<Boolean> isKept(String topic, PubsubMessage deadLetter, Cause cause) {
        boolean ifUnreadable = cause == Cause.LAST_ATTEMPT;
        CompletableFuture<Boolean> received = subscriptionsOfTopics
                .get(topic)
                .thenCompose(names -> anyReceives(names.iterator(), topic, deadLetter, ifUnreadable));
        return cause == Cause.REQUEST
                ? received
                : RemoteFailures.recover(received, Code.PERMISSION_DENIED, true)
                        .thenCompose(found -> found ? completedFuture(true) : retains(topic));
    }

    private CompletableFuture<Boolean> retains(String topic) {
        return RemoteFailures.recover(
                topics.get(topic).thenApply(Topic::hasMessageRetentionDuration), Code.PERMISSION_DENIED, false);
    }

    private CompletableFuture<Boolean> anyReceives(
            Iterator<String> names, String topic, PubsubMessage deadLetter, boolean ifUnreadable) {
        if (!names.hasNext()) {
            return completedFuture(false);
        }
        CompletableFuture<Boolean> receives =
                subscriptions.get(names.next()).thenApply(other -> receives(other, topic, deadLetter));
        return RemoteFailures.recover(receives, Code.PERMISSION_DENIED, ifUnreadable)
                .thenCompose(
                        found -> found ? completedFuture(true) : anyReceives(names, topic, deadLetter, ifUnreadable));
    }

    private static boolean receives(Subscription subscription, String topic, PubsubMessage deadLetter) {
        return subscription.getTopic().equals(topic)
                && !subscription.getDetached()
                && Filter.parse(subscription.getFilter()).matches(deadLetter.getAttributesMap());
    }

    /** Creates the subscription that keeps a topic's dead letters, or reads it if another process has created it. */
    private CompletableFuture<Subscription> createKeepingSubscription(ResourceClient resources, String topic) {
        String name = DeadLetterRules.keepingSubscriptionName(topic);
        return resources
                .createSubscription(
                        Subscription.newBuilder().setName(name).setTopic(topic).build())
                .thenApply(created -> {
                    LOG.warn("No subscription would receive a dead letter in {}, so {} was created.", topic, name);
                    return created;
                })
                .exceptionallyCompose(failure -> {
                    BrokerException refusal = RemoteFailures.of(address, failure);
                    // Whatever the code, the dead letter would be lost if it were left to the server.
                    return refusal.code() == Code.ALREADY_EXISTS
                            ? resources.getSubscription(name)
                            : failedFuture(new BrokerException(
                                    Code.FAILED_PRECONDITION,
                                    "No subscription would receive it, and " + name + " cannot be created. "
                                            + refusal.getMessage()));
                });
    }
}
