package dev.serai.broker.internal.status;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.admin.Activity;
import dev.serai.broker.admin.SubscriptionReport;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.Amounts;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The facts about a subscription, which {@link Diagnosis} puts into words. A part is null where there is
 * nothing of its kind to report.
 *
 * @param activity that of this process alone
 * @param untilExpiry see {@link SubscriptionReport}
 * @param damage why its next message cannot be read
 * @param filteredOut how many messages were published in its life, if its filter has passed none of them; else zero
 */
public record Symptoms(
        Subscription settings,
        SubscriptionStatus status,
        Activity activity,
        SubscriptionReport.OtherNodes otherNodes,
        @Nullable Duration untilExpiry,
        @Nullable String damage,
        @Nullable String scheduleDamage,
        @Nullable Pause pause,
        Consumers consumers,
        @Nullable Backoff backoff,
        @Nullable BlockedKey blockedKey,
        @Nullable Failing suspect,
        long filteredOut,
        @Nullable DeadLetters deadLetters,
        @Nullable DiskUse diskUse) {

    /**
     * Why it delivers nothing for now, and since when.
     *
     * @param failure the error on which a consumer paused itself; null if an operator paused it
     */
    public record Pause(
            Instant since, Duration length, @Nullable String failure) {}

    /**
     * How its consumers are doing.
     *
     * @param suspended whether some are attached, and all of those are paused
     * @param full whether they hold all that their flow control allows
     * @param waitsForMemory whether one stands idle because the memory budget of its process has no room
     * @param expiredDeadlines how many leases have run out, in all processes
     * @param longest the delivery that they have been working on for longest
     */
    public record Consumers(
            boolean suspended,
            boolean full,
            boolean waitsForMemory,
            @Nullable Duration sinceLastAck,
            long expiredDeadlines,
            @Nullable Duration sinceLastExpiredDeadline,
            @Nullable Running longest) {}

    /** A delivery that has started and not ended. */
    public record Running(String messageId, Duration time) {}

    /**
     * A message that has failed.
     *
     * @param nextAttempt null if it is due or in flight
     */
    public record Failing(
            String messageId,
            int failedAttempts,
            @Nullable String lastError,
            @Nullable Instant nextAttempt) {}

    /**
     * The unacked messages that have failed.
     *
     * @param until when the last of them is next due; null if all are due or in flight
     */
    public record Backoff(long messages, @Nullable Instant until, Failing oldest) {}

    /**
     * The ordering key with the oldest failing message.
     *
     * @param waiting how many of its messages are known to wait
     * @param otherKeys how many more keys are blocked in this way
     */
    public record BlockedKey(String key, Failing head, long waiting, int otherKeys) {}

    /**
     * The dead letters that wait in a subscription of its dead-letter topic.
     *
     * @param messages at most this many are its own
     * @param uncertain whether the counts disagree, because some were acked there or the topic is shared
     * @param topicHasOthers whether the topic has more subscriptions
     */
    public record DeadLetters(long messages, String subscription, boolean uncertain, boolean topicHasOthers) {}

    /**
     * What keeps a topic's messages stored.
     *
     * @param keptBy the name of the subscription, topic or snapshot
     */
    public record DiskUse(String topic, long storedBytes, Kind kind, String keptBy) {

        /** Why they are kept. */
        public enum Kind {
            BACKLOG,
            RETAINED_ACKS,
            TOPIC_RETENTION,
            SCHEDULED,
            SNAPSHOT
        }

        /** These facts as a sentence. */
        public String summary() {
            String holder =
                    switch (kind) {
                        case BACKLOG -> "the backlog of " + Names.id(keptBy);
                        case RETAINED_ACKS -> Names.id(keptBy) + ", which retains acked messages";
                        case TOPIC_RETENTION -> "its own retention";
                        case SCHEDULED -> "its scheduled messages";
                        case SNAPSHOT -> "the snapshot " + Names.id(keptBy);
                    };
            return (topic.equals(Names.DELETED_TOPIC) ? "A deleted topic" : "The topic " + Names.id(topic)) + " stores "
                    + Amounts.bytes(storedBytes) + ", pinned by " + holder + ".";
        }
    }
}
