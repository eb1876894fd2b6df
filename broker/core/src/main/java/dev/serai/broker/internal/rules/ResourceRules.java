package dev.serai.broker.internal.rules;

import static dev.serai.broker.internal.rules.InvalidArguments.invalid;
import static dev.serai.broker.internal.rules.InvalidArguments.quoted;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.FieldMask;
import com.google.protobuf.Message;
import com.google.protobuf.UnknownFieldSet;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.Encoding;
import com.google.pubsub.v1.RetryPolicy;
import com.google.pubsub.v1.SchemaSettings;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.filter.Filter;
import dev.serai.broker.internal.text.Suggestions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Pub/Sub's limits and defaults for topics and subscriptions. Whatever Pub/Sub would refuse, or Serai cannot honour,
 * gets a {@link BrokerException}. Whether the resources exist is the broker's to check.
 */
public final class ResourceRules {

    /** The fields that never change once a resource is created. */
    public static final Set<String> IMMUTABLE_FIELDS =
            Set.of("name", "topic", "filter", "enable_message_ordering", "detached");

    private static final Set<String> TOPIC_FIELDS = Set.of(
            "name",
            "labels",
            "message_retention_duration",
            "schema_settings",
            "schema_settings.schema",
            "schema_settings.encoding",
            "schema_settings.first_revision_id",
            "schema_settings.last_revision_id");
    private static final Set<String> SNAPSHOT_REQUEST_FIELDS = Set.of("name", "subscription", "labels");
    private static final Set<String> SUBSCRIPTION_FIELDS = Set.of(
            "name",
            "topic",
            "labels",
            "ack_deadline_seconds",
            "message_retention_duration",
            "filter",
            "enable_message_ordering",
            "retry_policy",
            "retry_policy.minimum_backoff",
            "retry_policy.maximum_backoff",
            "dead_letter_policy",
            "dead_letter_policy.dead_letter_topic",
            "dead_letter_policy.max_delivery_attempts",
            "retain_acked_messages",
            "enable_exactly_once_delivery",
            "detached",
            "expiration_policy",
            "expiration_policy.ttl",
            "push_config",
            "push_config.push_endpoint",
            "push_config.attributes",
            "push_config.oidc_token",
            "push_config.oidc_token.service_account_email",
            "push_config.oidc_token.audience",
            "push_config.pubsub_wrapper",
            "push_config.no_wrapper",
            "push_config.no_wrapper.write_metadata");

    private static final int MIN_ACK_DEADLINE_SECONDS = 10;
    private static final int EXACTLY_ONCE_ACK_DEADLINE_SECONDS = 60;
    private static final int MAX_ACK_DEADLINE_SECONDS = 600;
    private static final int MIN_DELIVERY_ATTEMPTS = 5;
    private static final int MAX_DELIVERY_ATTEMPTS = 100;
    private static final Duration DEFAULT_MINIMUM_BACKOFF = Durations.fromSeconds(10);
    private static final Duration MAX_BACKOFF = Durations.fromSeconds(600);
    private static final Duration MIN_RETENTION = Durations.fromMinutes(10);
    private static final Duration DEFAULT_RETENTION = Durations.fromDays(7);
    private static final Duration MIN_TTL = Durations.fromDays(1);
    private static final Duration MAX_RETENTION = Durations.fromDays(31);

    private static final int MAX_LABELS = 64;
    private static final Pattern LABEL_KEY = Pattern.compile("[\\p{Ll}\\p{Lo}][\\p{Ll}\\p{Lo}\\p{N}_-]{0,62}");
    private static final Pattern LABEL_VALUE = Pattern.compile("[\\p{Ll}\\p{Lo}\\p{N}_-]{0,63}");

    private static final FieldMaskUtil.MergeOptions REPLACE = new FieldMaskUtil.MergeOptions()
            .setReplaceMessageFields(true)
            .setReplaceRepeatedFields(true)
            .setReplacePrimitiveFields(true);

    private ResourceRules() {}

    /** Checks a topic. */
    public static Topic checked(Topic topic) {
        if (topic.hasSchemaSettings()) {
            checkSchemaSettings(topic.getSchemaSettings());
        }
        return checkedSettings(topic);
    }

    private static Topic checkedSettings(Topic topic) {
        Names.checkTopic(topic.getName());
        refuseUnsupported(topic, TOPIC_FIELDS, "", "");
        checkLabels(topic.getLabelsMap());
        if (topic.hasMessageRetentionDuration()) {
            checkRetention(topic.getMessageRetentionDuration());
        }
        return topic;
    }

    /** Checks a subscription, and fills in its defaults. The retention stays unset unless it was given. */
    public static Subscription checked(Subscription subscription) {
        Names.checkSubscription(subscription.getName());
        Names.checkTopic(subscription.getTopic());
        if (subscription.getDetached()) {
            throw invalid("A subscription cannot be created detached: leave that out.");
        }
        return checkedSettings(subscription);
    }

    /** Checks a request for a snapshot. */
    public static void check(CreateSnapshotRequest request) {
        Names.checkSnapshot(request.getName());
        Names.checkSubscription(request.getSubscription());
        refuseUnsupported(request, SNAPSHOT_REQUEST_FIELDS, "", "");
        checkLabels(request.getLabelsMap());
    }

    /** Checks a request to seek. */
    public static void check(SeekRequest request) {
        Names.checkSubscription(request.getSubscription());
        if (request.hasSnapshot()) {
            Names.checkSnapshot(request.getSnapshot());
        } else if (!request.hasTime() || !Timestamps.isValid(request.getTime())) {
            throw invalid("A seek needs a valid time, or a snapshot.");
        }
    }

    /** Replaces a snapshot's labels with those of the patch; the mask may name nothing else. */
    public static Snapshot updated(Snapshot current, Snapshot patch, FieldMask mask) {
        Snapshot.Builder result = current.toBuilder();
        merge(patch, mask, result);
        if (!mask.getPathsList().stream().allMatch("labels"::equals)) {
            throw invalid("Only a snapshot's labels can change: name nothing else in the update mask.");
        }
        checkLabels(result.getLabelsMap());
        return result.build();
    }

    /** How long a subscription keeps a message. */
    public static Duration retentionOf(Subscription subscription) {
        return subscription.hasMessageRetentionDuration()
                ? subscription.getMessageRetentionDuration()
                : DEFAULT_RETENTION;
    }

    /** Replaces the masked fields of a topic with those of the patch, and checks the result. */
    public static Topic updated(Topic current, Topic patch, FieldMask mask) {
        Topic.Builder result = current.toBuilder();
        merge(patch, mask, result);
        // A topic whose schema has been deleted may keep that mark, but none can be given it.
        boolean sameSchema =
                current.hasSchemaSettings() && current.getSchemaSettings().equals(result.getSchemaSettings());
        return sameSchema ? checkedSettings(result.build()) : checked(result.build());
    }

    /** Replaces the masked fields of a subscription with those of the patch, and checks the result. */
    public static Subscription updated(Subscription current, Subscription patch, FieldMask mask) {
        Subscription.Builder result = current.toBuilder();
        merge(patch, mask, result);
        return checkedSettings(result.build());
    }

    private static Subscription checkedSettings(Subscription given) {
        refuseUnsupported(given, SUBSCRIPTION_FIELDS, "", "");
        checkLabels(given.getLabelsMap());
        Filter.parse(given.getFilter());
        PushRules.check(given);
        if (given.hasMessageRetentionDuration()) {
            checkRetention(given.getMessageRetentionDuration());
        }
        if (given.getExpirationPolicy().hasTtl()) {
            checkTtl(given.getExpirationPolicy().getTtl(), retentionOf(given));
        }
        Subscription.Builder result = given.toBuilder()
                .setAckDeadlineSeconds(inRangeOrLeast(
                        "ackDeadlineSeconds",
                        given.getAckDeadlineSeconds(),
                        MIN_ACK_DEADLINE_SECONDS,
                        MAX_ACK_DEADLINE_SECONDS));
        if (given.getEnableExactlyOnceDelivery() && given.getAckDeadlineSeconds() == 0) {
            result.setAckDeadlineSeconds(EXACTLY_ONCE_ACK_DEADLINE_SECONDS);
        }
        if (given.hasRetryPolicy()) {
            result.setRetryPolicy(checkedRetries(given.getRetryPolicy()));
        }
        if (given.hasDeadLetterPolicy()) {
            result.setDeadLetterPolicy(checkedDeadLettering(given.getDeadLetterPolicy(), given.getTopic()));
        }
        return result.build();
    }

    /** Checks that a field names an encoding. */
    public static void checkEncoding(String field, Encoding encoding) {
        if (encoding != Encoding.JSON && encoding != Encoding.BINARY) {
            throw invalid(field + " is missing: use JSON or BINARY.");
        }
    }

    private static void checkSchemaSettings(SchemaSettings settings) {
        if (settings.getSchema().isEmpty()) {
            throw invalid("schemaSettings.schema is missing: name the schema that messages must fit.");
        }
        Names.checkSchema(settings.getSchema());
        checkEncoding("schemaSettings.encoding", settings.getEncoding());
        Stream.of(settings.getFirstRevisionId(), settings.getLastRevisionId())
                .filter(id -> !id.isEmpty())
                .forEach(Names::checkRevisionId);
    }

    private static void checkRetention(Duration retention) {
        checkRange("messageRetentionDuration", retention, MIN_RETENTION, MAX_RETENTION, "10 minutes to 31 days");
    }

    private static void checkTtl(Duration ttl, Duration retention) {
        checkRange("expirationPolicy.ttl", ttl, MIN_TTL, Durations.MAX_VALUE, "1 day up");
        if (Durations.compare(ttl, retention) < 0) {
            throw invalid("expirationPolicy.ttl (" + Durations.toString(ttl) + ") is below messageRetentionDuration ("
                    + Durations.toString(retention) + "): raise the one or lower the other.");
        }
    }

    private static RetryPolicy checkedRetries(RetryPolicy given) {
        String range = "0 to 600 seconds";
        Duration maximum = given.hasMaximumBackoff() ? given.getMaximumBackoff() : MAX_BACKOFF;
        checkRange("retryPolicy.maximumBackoff", maximum, Durations.ZERO, MAX_BACKOFF, range);
        Duration minimum = given.getMinimumBackoff();
        if (!given.hasMinimumBackoff()) {
            minimum = Durations.compare(DEFAULT_MINIMUM_BACKOFF, maximum) <= 0 ? DEFAULT_MINIMUM_BACKOFF : maximum;
        }
        checkRange("retryPolicy.minimumBackoff", minimum, Durations.ZERO, MAX_BACKOFF, range);
        if (Durations.compare(minimum, maximum) > 0) {
            throw invalid("retryPolicy.minimumBackoff (" + Durations.toString(minimum) + ") is above maximumBackoff ("
                    + Durations.toString(maximum) + "): lower the one or raise the other.");
        }
        return RetryPolicy.newBuilder()
                .setMinimumBackoff(minimum)
                .setMaximumBackoff(maximum)
                .build();
    }

    private static DeadLetterPolicy checkedDeadLettering(DeadLetterPolicy given, String ownTopic) {
        String topic = given.getDeadLetterTopic();
        if (topic.isEmpty()) {
            throw invalid("deadLetterPolicy.deadLetterTopic is missing: name the topic that takes the dead letters.");
        }
        Names.checkTopic(topic);
        if (topic.equals(ownTopic)) {
            throw invalid("deadLetterPolicy.deadLetterTopic is the subscription's own topic, " + quoted(Names.id(topic))
                    + ", so a failing message would circle for ever: name another topic.");
        }
        return given.toBuilder()
                .setMaxDeliveryAttempts(inRangeOrLeast(
                        "deadLetterPolicy.maxDeliveryAttempts",
                        given.getMaxDeliveryAttempts(),
                        MIN_DELIVERY_ATTEMPTS,
                        MAX_DELIVERY_ATTEMPTS))
                .build();
    }

    /** Zero is how protobuf says "unset", and Pub/Sub's default is then the least value allowed. */
    private static int inRangeOrLeast(String field, int value, int least, int most) {
        if (value != 0 && (value < least || value > most)) {
            throw invalid(field + " is " + value + ": use a value from " + least + " to " + most + ".");
        }
        return Math.max(value, least);
    }

    private static void checkRange(String field, Duration value, Duration least, Duration most, String range) {
        if (!Durations.isValid(value)) {
            throw invalid(field + " is not a valid duration: use one from " + range + ".");
        }
        if (Durations.compare(value, least) < 0 || Durations.compare(value, most) > 0) {
            throw invalid(field + " is " + Durations.toString(value) + ": use a duration from " + range + ".");
        }
    }

    private static void checkLabels(Map<String, String> labels) {
        if (labels.size() > MAX_LABELS) {
            throw invalid("There are " + labels.size() + " labels, and the limit is " + MAX_LABELS + ": remove some.");
        }
        labels.forEach((key, value) -> {
            if (!LABEL_KEY.matcher(key).matches()) {
                throw invalid("The label key " + quoted(key)
                        + " is not valid: use 1 to 63 lower-case letters, digits, '_' and '-', with a letter first.");
            }
            if (!LABEL_VALUE.matcher(value).matches()) {
                throw invalid("The value of the label " + quoted(key)
                        + " is not valid: use up to 63 lower-case letters, digits, '_' and '-'.");
            }
        });
    }

    /** A topic without the settings that Serai cannot express, which one on Google may have. */
    public static Topic supportedPart(Topic topic) {
        Topic.Builder part = topic.toBuilder();
        clearUnsupported(part, TOPIC_FIELDS, "");
        return part.build();
    }

    /** A subscription without the settings that Serai cannot express, which one on Google may have. */
    public static Subscription supportedPart(Subscription subscription) {
        Subscription.Builder part = subscription.toBuilder();
        clearUnsupported(part, SUBSCRIPTION_FIELDS, "");
        return part.build();
    }

    private static void clearUnsupported(Message.Builder message, Set<String> honoured, String path) {
        message.setUnknownFields(UnknownFieldSet.getDefaultInstance());
        message.getAllFields().forEach((field, value) -> {
            String fieldPath = path + field.getName();
            if (!honoured.contains(fieldPath)) {
                message.clearField(field);
            } else if (value instanceof Message nested && !(value instanceof Duration)) {
                Message.Builder part = nested.toBuilder();
                clearUnsupported(part, honoured, fieldPath + ".");
                message.setField(field, part.build());
            }
        });
    }

    /** Goes by an allow-list, so that a field which a later Pub/Sub adds is refused too. */
    private static void refuseUnsupported(Message message, Set<String> honoured, String path, String shownPath) {
        message.getAllFields().forEach((field, value) -> {
            String fieldPath = path + field.getName();
            String shown = shownPath + field.getJsonName();
            if (!honoured.contains(fieldPath)) {
                throw invalid("Serai does not support " + shown + ": leave it out.");
            }
            if (value instanceof Message nested && !(value instanceof Duration)) {
                refuseUnsupported(nested, honoured, fieldPath + ".", shown + ".");
            }
        });
        Set<Integer> unknown = message.getUnknownFields().asMap().keySet();
        if (!unknown.isEmpty()) {
            throw invalid("Serai does not know the fields numbered " + unknown + " of "
                    + message.getDescriptorForType().getName() + ": leave them out.");
        }
    }

    private static void merge(Message patch, FieldMask mask, Message.Builder target) {
        if (mask.getPathsCount() == 0) {
            throw invalid("The update mask is empty: list the fields to change, such as 'labels'.");
        }
        Descriptor type = patch.getDescriptorForType();
        for (String path : mask.getPathsList()) {
            if (path.endsWith(".") || !FieldMaskUtil.isValid(type, path)) {
                List<String> fields =
                        type.getFields().stream().map(FieldDescriptor::getName).toList();
                throw invalid("The update mask names " + quoted(path) + ", which is not a field of " + type.getName()
                        + "." + Suggestions.didYouMean(path, fields));
            }
            if (IMMUTABLE_FIELDS.contains(path)) {
                throw invalid("The update mask names " + quoted(path) + ", which is fixed when a " + type.getName()
                        + " is created: create another one instead.");
            }
        }
        FieldMaskUtil.merge(mask, patch, target, REPLACE);
    }
}
