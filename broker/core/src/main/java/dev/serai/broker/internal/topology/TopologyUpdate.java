package dev.serai.broker.internal.topology;

import static dev.serai.broker.BrokerException.await;
import static java.util.stream.Collectors.toMap;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.FieldMask;
import com.google.protobuf.Message;
import com.google.pubsub.v1.Schema;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.broker.internal.text.Suggestions;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Creates and updates a broker's resources to match a topology. It makes every check before the first write. It
 * compares only the settings that a topology can express, so no update's mask names any other. It removes no label,
 * since people and other tools add their own.
 */
final class TopologyUpdate {

    private static final List<String> FIXED_SETTINGS = List.of("topic", "filter", "enable_message_ordering");
    private static final FieldMask CHANGEABLE_SETTINGS =
            mask(Subscription.getDefaultInstance(), field -> !ResourceRules.IMMUTABLE_FIELDS.contains(field.getName()));

    private final Broker broker;
    private final Collection<DeclaredSubscription> subscriptions;
    private final Map<String, Map<String, Topic>> topicsByProject = new HashMap<>();
    private final Map<String, Map<String, Subscription>> subscriptionsByProject = new HashMap<>();

    TopologyUpdate(Broker broker, Collection<DeclaredSubscription> subscriptions) {
        this.broker = broker;
        this.subscriptions = subscriptions;
    }

    void apply(List<Schema> schemas, Collection<Topic> listedTopics, Set<String> neededTopics) {
        Set<String> needed = new LinkedHashSet<>(neededTopics);
        for (DeclaredSubscription subscription : subscriptions) {
            Subscription wanted = wanted(subscription, storedSubscription(subscription.name()));
            needed.add(wanted.getTopic());
            if (wanted.hasDeadLetterPolicy()) {
                needed.add(wanted.getDeadLetterPolicy().getDeadLetterTopic());
            }
        }
        needed.remove(Names.DELETED_TOPIC);

        schemas.forEach(schema -> DeclaredSchemas.apply(schema, broker.schemas()));
        for (Topic topic : listedTopics) {
            needed.remove(topic.getName());
            applyTopic(topic);
        }
        for (String name : needed) {
            if (storedTopic(name) == null) {
                created(broker.createTopic(Topic.newBuilder().setName(name).build()));
            }
        }
        subscriptions.forEach(this::applySubscription);
    }

    private void applyTopic(Topic listed) {
        Topic stored = storedTopic(listed.getName());
        if (stored == null) {
            if (created(broker.createTopic(listed))) {
                return;
            }
            stored = await(broker.getTopic(listed.getName()));
        }
        Topic wanted = listed.toBuilder()
                .putAllLabels(stored.getLabelsMap())
                .putAllLabels(listed.getLabelsMap())
                .build();
        FieldMask changes = differences(ResourceRules.supportedPart(stored), wanted);
        if (changes.getPathsCount() > 0) {
            await(broker.updateTopic(wanted, changes));
        }
    }

    private void applySubscription(DeclaredSubscription declared) {
        Subscription stored = storedSubscription(declared.name());
        if (stored == null) {
            if (created(broker.createSubscription(wanted(declared, null)))) {
                return;
            }
            stored = await(broker.getSubscription(declared.name()));
        }
        Subscription wanted = wanted(declared, stored);
        FieldMask changes = differences(ResourceRules.supportedPart(stored), wanted);
        if (changes.getPathsCount() > 0) {
            await(broker.updateSubscription(wanted, changes));
        }
    }

    /** What the subscription should become, checked and with its defaults, as the broker would store it. */
    private Subscription wanted(DeclaredSubscription declared, @Nullable Subscription stored) {
        if (stored == null) {
            Subscription wanted = declared.over(null);
            if (wanted.getTopic().isEmpty()) {
                throw missing(declared);
            }
            return checked(declared, () -> ResourceRules.checked(wanted));
        }
        Subscription current = ResourceRules.supportedPart(stored);
        Subscription wanted = declared.over(current).toBuilder()
                .putAllLabels(stored.getLabelsMap())
                .putAllLabels(declared.given().getLabelsMap())
                .build();
        FIXED_SETTINGS.forEach(path -> refuseChange(declared, path, current, wanted));
        if (PushRules.pushes(wanted) && (stored.hasBigqueryConfig() || stored.hasCloudStorageConfig())) {
            throw new BrokerException(
                    Code.FAILED_PRECONDITION,
                    "The subscription '" + declared.id() + "' exports to BigQuery or Cloud Storage, and the pushConfig"
                            + " that " + declared.origin() + " gives it would end that. Use a new subscription name.");
        }
        return checked(declared, () -> ResourceRules.updated(current, wanted, CHANGEABLE_SETTINGS));
    }

    private static Subscription checked(DeclaredSubscription declared, Supplier<Subscription> check) {
        try {
            return check.get();
        } catch (BrokerException e) {
            Set<String> sources = new TreeSet<>(declared.sources().values());
            sources.add(declared.origin());
            throw new BrokerException(
                    e.code(),
                    "The subscription '" + declared.id() + "' (" + String.join(", ", sources) + ") is not valid. "
                            + Secrets.mask(String.valueOf(e.getMessage())));
        }
    }

    private static void refuseChange(
            DeclaredSubscription declared, String path, Subscription stored, Subscription wanted) {
        if (FieldPaths.get(stored, path).equals(FieldPaths.get(wanted, path))) {
            return;
        }
        throw new BrokerException(
                Code.FAILED_PRECONDITION,
                "The subscription '" + declared.id() + "' exists with "
                        + Secrets.mask(FieldPaths.describe(stored, path))
                        + ", but " + declared.sourceOf(path) + " gives it "
                        + Secrets.mask(FieldPaths.describe(wanted, path))
                        + ", and that is fixed when a subscription is created. Undo the change, or use a new"
                        + " subscription name and let a consumer drain the old one. If no stored message matters,"
                        + " you can instead start with an empty data directory.");
    }

    private BrokerException missing(DeclaredSubscription declared) {
        List<String> known = Stream.concat(
                        storedSubscriptions(Names.project(declared.name())).keySet().stream(),
                        subscriptions.stream().map(DeclaredSubscription::name))
                .map(Names::id)
                .toList();
        return new BrokerException(
                Code.NOT_FOUND,
                "The subscription '" + declared.id() + "' does not exist in the project '"
                        + Names.project(declared.name()) + "'. To create it, add the option topic=NAME to "
                        + declared.origin() + ", or list it in the topology file."
                        + Suggestions.didYouMean(declared.id(), known));
    }

    /** False if someone else has just created the resource. */
    static boolean created(CompletableFuture<? extends Message> creation) {
        try {
            await(creation);
            return true;
        } catch (BrokerException e) {
            if (e.code() != Code.ALREADY_EXISTS) {
                throw e;
            }
            return false;
        }
    }

    private @Nullable Topic storedTopic(String name) {
        return topicsByProject
                .computeIfAbsent(Names.project(name), project -> await(broker.listTopics(project)).stream()
                        .collect(toMap(Topic::getName, topic -> topic)))
                .get(name);
    }

    private @Nullable Subscription storedSubscription(String name) {
        return storedSubscriptions(Names.project(name)).get(name);
    }

    private Map<String, Subscription> storedSubscriptions(String project) {
        return subscriptionsByProject.computeIfAbsent(project, id -> await(broker.listSubscriptions(id)).stream()
                .collect(toMap(Subscription::getName, subscription -> subscription)));
    }

    private static FieldMask differences(Message stored, Message wanted) {
        return mask(stored, field -> !Objects.equals(valueOf(stored, field), valueOf(wanted, field)));
    }

    /** Null if unset, so that an empty policy differs from none. */
    private static @Nullable Object valueOf(Message message, FieldDescriptor field) {
        return message.getAllFields().get(field);
    }

    private static FieldMask mask(Message type, Predicate<FieldDescriptor> included) {
        FieldMask.Builder mask = FieldMask.newBuilder();
        type.getDescriptorForType().getFields().stream()
                .filter(included)
                .forEach(field -> mask.addPaths(field.getName()));
        return mask.build();
    }
}
