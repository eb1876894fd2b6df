package dev.serai.broker.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.TextFormat;
import com.google.protobuf.UnknownFieldSet;
import com.google.protobuf.util.FieldMaskUtil;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResourceRulesTest {

    private static final Topic ORDERS =
            Topic.newBuilder().setName("projects/p/topics/orders").build();

    @Test
    void fillsDefaultsOnceAndLeavesRetentionUnset() throws Exception {
        Subscription checked = ResourceRules.checked(billing("""
                retry_policy {} dead_letter_policy {dead_letter_topic: 'projects/p/topics/dead'}
                expiration_policy {} push_config {}"""));

        assertThat(checked).isEqualTo(billing("""
                ack_deadline_seconds: 10 retry_policy {minimum_backoff {seconds: 10} maximum_backoff {seconds: 600}}
                dead_letter_policy {dead_letter_topic: 'projects/p/topics/dead' max_delivery_attempts: 5}
                expiration_policy {} push_config {}"""));
        assertThat(ResourceRules.checked(checked)).isEqualTo(checked);
    }

    @Test
    void addsNoPolicyThatWasNotGiven() throws Exception {
        assertThat(ResourceRules.checked(billing(""))).isEqualTo(billing("ack_deadline_seconds: 10"));
    }

    @ParameterizedTest
    @CsvSource({"maximum_backoff {seconds: 2}, 2", "minimum_backoff {}, 0"})
    void theDefaultMinimumBackoffGivesWay(String policy, long minimumSeconds) throws Exception {
        Subscription checked = ResourceRules.checked(billing("retry_policy {" + policy + "}"));
        assertThat(checked.getRetryPolicy().getMinimumBackoff().getSeconds()).isEqualTo(minimumSeconds);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ack_deadline_seconds: 9                                   | ackDeadlineSeconds is 9: use a value from 10 to 600
            ack_deadline_seconds: 601                                 | ackDeadlineSeconds is 601
            ack_deadline_seconds: -1                                  | ackDeadlineSeconds is -1
            message_retention_duration {seconds: 599}                 | 10 minutes to 31 days
            message_retention_duration {seconds: 2678400 nanos: 1}    | 10 minutes to 31 days
            retry_policy {maximum_backoff {seconds: 601}}             | maximumBackoff is 601s
            retry_policy {minimum_backoff {seconds: -1}}              | minimumBackoff is -1s
            retry_policy {minimum_backoff {seconds: 1 nanos: -1}}     | not a valid duration
            retry_policy {minimum_backoff {seconds: 2} maximum_backoff {seconds: 1}} | is above maximumBackoff
            dead_letter_policy {max_delivery_attempts: 5}             | deadLetterTopic is missing
            dead_letter_policy {dead_letter_topic: 'projects/p/topics/orders'} | own topic
            dead_letter_policy {dead_letter_topic: 'projects/p/topics/dead' max_delivery_attempts: 4} | from 5 to 100
            filter: 'country = JP'                                    | position 1
            labels {key: 'Team' value: 'a'}                           | label key 'Team'
            labels {key: 'team' value: 'A'}                           | label 'team'
            detached: true                                            | cannot be created detached
            bigquery_config {}                                        | not support bigqueryConfig
            expiration_policy {ttl {seconds: 86400}}                  | is below messageRetentionDuration
            """)
    void refusesByName(String settings, String reason) throws Exception {
        Subscription subscription = billing(settings);
        assertThatThrownBy(() -> ResourceRules.checked(subscription))
                .isInstanceOfSatisfying(
                        BrokerException.class, e -> assertThat(e.code()).isEqualTo(Code.INVALID_ARGUMENT))
                .hasMessageContaining(reason);
    }

    @Test
    void refusesTopicSettingsThatItCannotHonourOrDoesNotKnow() {
        assertThatThrownBy(() -> ResourceRules.checked(
                        ORDERS.toBuilder().setKmsKeyName("key").build()))
                .hasMessageContaining("kmsKeyName");
        UnknownFieldSet newer = UnknownFieldSet.newBuilder()
                .addField(999, UnknownFieldSet.Field.newBuilder().addVarint(1).build())
                .build();
        assertThatThrownBy(() -> ResourceRules.checked(
                        ORDERS.toBuilder().setUnknownFields(newer).build()))
                .hasMessageContaining("[999]");
    }

    @Test
    void anUpdateReplacesOrClearsJustTheMaskedFields() throws Exception {
        Subscription current = billing("""
                topic: '_deleted-topic_' ack_deadline_seconds: 30 labels {key: 'a' value: 'b'}
                retry_policy {minimum_backoff {seconds: 1} maximum_backoff {seconds: 9}}
                dead_letter_policy {dead_letter_topic: 'projects/p/topics/dead' max_delivery_attempts: 5}""");
        Subscription patch = billing("""
                ack_deadline_seconds: 99 labels {key: 'c' value: 'd'} retry_policy {minimum_backoff {nanos: 5}}""");

        assertThat(ResourceRules.updated(
                        current,
                        patch,
                        FieldMaskUtil.fromString("labels,dead_letter_policy,retry_policy.minimum_backoff")))
                .isEqualTo(billing("""
                        topic: '_deleted-topic_' ack_deadline_seconds: 30 labels {key: 'c' value: 'd'}
                        retry_policy {minimum_backoff {nanos: 5} maximum_backoff {seconds: 9}}"""));
        assertThat(ResourceRules.updated(
                        ORDERS.toBuilder().putLabels("a", "b").build(), ORDERS, FieldMaskUtil.fromString("labels")))
                .isEqualTo(ORDERS);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                      | is empty
            filter                  | is fixed
            topic                   | is fixed
            enable_message_ordering | is fixed
            retryPolicy             | retry_policy
            ack_deadline_seconds    | from 10 to 600
            """)
    void refusesABadUpdate(String mask, String reason) throws Exception {
        Subscription current = billing("");
        Subscription patch = billing("ack_deadline_seconds: 1");
        assertThatThrownBy(() -> ResourceRules.updated(current, patch, FieldMaskUtil.fromString(mask)))
                .hasMessageContaining(reason);
    }

    private static Subscription billing(String settings) throws TextFormat.ParseException {
        return Subscription.newBuilder()
                .setName("projects/p/subscriptions/billing")
                .setTopic(ORDERS.getName())
                .mergeFrom(TextFormat.parse(settings, Subscription.class))
                .build();
    }
}
