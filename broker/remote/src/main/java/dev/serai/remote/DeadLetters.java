package dev.serai.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.rules.DeadLetterRules;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Dead-letters a message, which the wire has no word for, by publishing the letter itself. It first makes sure that a
 * subscription will receive it.
 */
final class DeadLetters {

    /** Why a message is moved. */
    enum Cause {
        /** The consumer gave up on it. It is moved only to a subscription that is known. */
        REQUEST,
        /** Google would move it now without looking, so it is held back only if it is known that it would be lost. */
        LAST_ATTEMPT
    }

    /** Unless the letter is stored, the original must stay. */
    enum Outcome {
        STORED,
        /** Another try may work. */
        POSTPONED,
        /** Only the server can move this one. */
        REFUSED
    }

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetters.class);

    private final Connection connection;
    private final Outbox outbox;
    private final boolean declares;
    private final RecentAnswers<Subscription> subscriptions;
    private final RecentAnswers<List<String>> subscriptionsOfTopics;
    private final RecentAnswers<Topic> topics;
    private final RecentAnswers<Subscription> keepers;

    DeadLetters(Connection connection, Resources resources, Outbox outbox, BrokerClock clock, boolean declares) {
        this.connection = connection;
        this.outbox = outbox;
        this.declares = declares;
        subscriptions = new RecentAnswers<>(clock, resources::subscription);
        subscriptionsOfTopics = new RecentAnswers<>(clock, resources::subscriptionsOf);
        topics = new RecentAnswers<>(clock, resources::topic);
        keepers = new RecentAnswers<>(clock, topic -> createKeeper(resources, topic));
    }

    /** It never fails. */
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
                            DeadLetterRules.letter(source, original, attempts, reason),
                            cause);
                })
                .exceptionally(thrown -> {
                    BrokerException failure = Failures.of(connection.address, thrown);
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

    /** Whether it is known that nothing would keep the letter of a last attempt. It never fails. */
    CompletableFuture<Boolean> wouldBeLost(String subscription, PubsubMessage original, int attempts, String reason) {
        return subscriptions
                .get(subscription)
                .thenCompose(source -> isKept(
                        DeadLetterRules.topicOf(source),
                        DeadLetterRules.letter(source, original, attempts, reason),
                        Cause.LAST_ATTEMPT))
                .handle((kept, failure) -> failure == null && !kept);
    }

    /** This process has changed a topic or a subscription. */
    void forgetResources() {
        Stream.of(subscriptions, subscriptionsOfTopics, topics, keepers).forEach(RecentAnswers::forget);
    }

    private CompletableFuture<Outcome> publish(String topic, PubsubMessage letter, Cause cause) {
        return isKept(topic, letter, cause)
                .thenCompose(kept -> kept || !declares
                        ? completedFuture(kept)
                        : keepers.get(topic).thenApply(keeper -> receives(keeper, topic, letter)))
                // A publish may wait for room.
                .thenComposeAsync(
                        kept -> kept
                                ? outbox.publish(topic, List.of(letter))
                                : failedFuture(new BrokerException(
                                        Code.FAILED_PRECONDITION,
                                        "No subscription of " + topic + " is known to receive it.")),
                        connection.callbacks)
                .thenApply(ids -> Outcome.STORED);
    }

    private CompletableFuture<Boolean> isKept(String topic, PubsubMessage letter, Cause cause) {
        boolean ifUnreadable = cause == Cause.LAST_ATTEMPT;
        CompletableFuture<Boolean> received = subscriptionsOfTopics
                .get(topic)
                .thenCompose(names -> anyReceives(names.iterator(), topic, letter, ifUnreadable));
        return cause == Cause.REQUEST
                ? received
                : Failures.recover(received, Code.PERMISSION_DENIED, true)
                        .thenCompose(found -> found ? completedFuture(true) : retains(topic));
    }

    private CompletableFuture<Boolean> retains(String topic) {
        return Failures.recover(
                topics.get(topic).thenApply(Topic::hasMessageRetentionDuration), Code.PERMISSION_DENIED, false);
    }

    private CompletableFuture<Boolean> anyReceives(
            Iterator<String> names, String topic, PubsubMessage letter, boolean ifUnreadable) {
        if (!names.hasNext()) {
            return completedFuture(false);
        }
        CompletableFuture<Boolean> receives =
                subscriptions.get(names.next()).thenApply(other -> receives(other, topic, letter));
        return Failures.recover(receives, Code.PERMISSION_DENIED, ifUnreadable)
                .thenCompose(found -> found ? completedFuture(true) : anyReceives(names, topic, letter, ifUnreadable));
    }

    private static boolean receives(Subscription subscription, String topic, PubsubMessage letter) {
        return subscription.getTopic().equals(topic)
                && !subscription.getDetached()
                && Filter.parse(subscription.getFilter()).matches(letter.getAttributesMap());
    }

    /** Yields the subscription that has the keeper's name, which another process may have created. */
    private CompletableFuture<Subscription> createKeeper(Resources resources, String topic) {
        String name = DeadLetterRules.keeperOf(topic);
        return resources
                .create(Subscription.newBuilder().setName(name).setTopic(topic).build())
                .thenApply(keeper -> {
                    LOG.warn("No subscription would receive a dead letter in {}, so {} was created.", topic, name);
                    return keeper;
                })
                .exceptionallyCompose(failure -> {
                    BrokerException refusal = Failures.of(connection.address, failure);
                    // Whatever the code, the letter would be lost if it were left to the server.
                    return refusal.code() == Code.ALREADY_EXISTS
                            ? resources.subscription(name)
                            : failedFuture(new BrokerException(
                                    Code.FAILED_PRECONDITION,
                                    "No subscription would receive it, and " + name + " cannot be created. "
                                            + refusal.getMessage()));
                });
    }
}
