package dev.serai.interop.google;

import com.google.protobuf.FieldMask;
import com.google.protobuf.Message;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.ExpirationPolicy;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.internal.rules.ResourceRules;
import dev.serai.server.api.Statuses;

/** How Google checks, fills in and updates settings. Those that Serai refuses are stored unchecked, and do nothing. */
final class SettingsRules {

    private static final FieldMask TOPIC_EXTRAS = FieldMaskUtil.fromString(
            "kms_key_name,message_storage_policy,ingestion_data_source_settings,message_transforms,labels,state");
    private static final FieldMask SUBSCRIPTION_EXTRAS = FieldMaskUtil.fromString(
            "bigquery_config,cloud_storage_config,message_transforms,push_config,labels,topic,detached,state");

    /** A masked field that is absent is cleared. */
    private static final FieldMaskUtil.MergeOptions REPLACE = new FieldMaskUtil.MergeOptions()
            .setReplaceMessageFields(true)
            .setReplaceRepeatedFields(true)
            .setReplacePrimitiveFields(true);

    private SettingsRules() {}

    static Topic stored(Topic given) {
        Topic.Builder common = given.toBuilder();
        copy(TOPIC_EXTRAS, Topic.getDefaultInstance(), common);
        Topic.Builder stored = ResourceRules.checked(common.build()).toBuilder();
        copy(TOPIC_EXTRAS, given, stored);
        return stored.build();
    }

    static Subscription stored(Subscription given) {
        Subscription.Builder common = given.toBuilder();
        copy(SUBSCRIPTION_EXTRAS, Subscription.getDefaultInstance(), common);
        Subscription.Builder stored =
                ResourceRules.checked(common.setTopic("projects/any/topics/any").build()).toBuilder();
        copy(SUBSCRIPTION_EXTRAS, given, stored);
        return stored.setState(Subscription.State.ACTIVE)
                .setPushConfig(given.getPushConfig())
                .setMessageRetentionDuration(ResourceRules.retentionOf(given))
                .setExpirationPolicy(
                        given.hasExpirationPolicy()
                                ? given.getExpirationPolicy()
                                : ExpirationPolicy.newBuilder()
                                        .setTtl(Durations.fromDays(31))
                                        .build())
                .build();
    }

    static <B extends Message.Builder> B updated(B current, Message patch, FieldMask mask) {
        if (mask.getPathsCount() == 0
                || !FieldMaskUtil.isValid(patch.getDescriptorForType(), mask)
                || mask.getPathsList().stream().anyMatch(ResourceRules.IMMUTABLE_FIELDS::contains)) {
            throw Statuses.invalid("The update mask is empty, or names a field that is unknown or not mutable.");
        }
        copy(mask, patch, current);
        return current;
    }

    private static void copy(FieldMask mask, Message from, Message.Builder to) {
        FieldMaskUtil.merge(mask, from, to, REPLACE);
    }
}
