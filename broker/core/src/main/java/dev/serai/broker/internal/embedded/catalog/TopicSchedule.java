package dev.serai.broker.internal.embedded.catalog;

import com.google.common.hash.HashCode;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.embedded.log.ScheduleRecount;
import dev.serai.broker.internal.embedded.log.ScheduledMessages;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.message.MessageIds;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Decides which messages of one topic wait for their time, and moves them into its log when that has come. */
public final class TopicSchedule {

    private static final Logger LOG = SummarizingLogger.of(TopicSchedule.class);
    private static final long RETRY_MILLIS = 10_000;

    private final LiveTopic topic;
    private final ScheduledMessages messages;
    private final ProcessedKeyRecords deduplicationIds;
    private final Round round;

    private @Nullable String damage;

    /** The wall time before which a damaged message is not read again. */
    private long retryAtMillis;

    /** Whether the next round has to find the first message: a cancellation, even one that a crash cut short, may have taken it. */
    private boolean needsTurn;

    TopicSchedule(LiveTopic topic, ScheduledMessages messages, ProcessedKeyRecords deduplicationIds, Round round) {
        this.deduplicationIds = deduplicationIds;
        this.topic = topic;
        this.messages = messages;
        this.round = round;
        needsTurn = messages.count() > 0;
    }

    /** For reading only. */
    public ScheduledMessages messages() {
        return messages;
    }

    /** Why the next message cannot be read, or null. */
    public @Nullable String damage() {
        return damage;
    }

    /** Whether a message for this time has to wait. Even after its time it does, behind one that was due no later. */
    boolean delays(long dueMillis) {
        return dueMillis > round.wall() || dueMillis >= messages.nextDueMillis();
    }

    /** Stores a message as part of this round, and returns its number. */
    long add(PubsubMessage message, @Nullable HashCode deduplicationId, long dueMillis) {
        round.changed(topic);
        round.sync();
        return messages.add(message, deduplicationId, dueMillis, round.changes());
    }

    /** Deletes a message that was just read, and frees its deduplication id for a corrected message. */
    public void cancel(ScheduledMessages.Entry entry) {
        messages.delete(entry, round.changes());
        if (entry.deduplicationId() != null) {
            deduplicationIds.remove(
                    topic.id(),
                    entry.deduplicationId(),
                    MessageIds.offsetOfScheduled(entry.position().number()));
        }
        cancelled();
    }

    /** See {@link ScheduledMessages#recount}. */
    public boolean recount(ScheduleRecount recount, boolean repair) {
        if (repair) {
            cancelled();
        }
        return messages.recount(recount, repair ? round.changes() : null);
    }

    private void cancelled() {
        needsTurn = true;
        round.changed(topic);
        round.sync();
    }

    /** Moves as many of the due messages as the quota allows. It must come before any command of the round. */
    void moveDue() {
        needsTurn = false;
        round.changed(topic);
        try {
            messages.takeDue(
                    round.wall(),
                    round.changes(),
                    entry -> topic.appendScheduled(
                            entry.message(), entry.position().number()));
            damage = null;
            retryAtMillis = 0;
        } catch (StoreException unreadable) {
            retryAtMillis = round.wall() + RETRY_MILLIS;
            damage = "The messages that are scheduled from " + Instant.ofEpochMilli(messages.nextDueMillis())
                    + " on cannot be read (" + unreadable.getMessage() + "), and hold up the later ones.";
            LOG.error("{}: {}", topic.settings().getName(), damage);
        }
    }

    /** Adds what has changed to the round's write. A deleted topic keeps its messages while a subscription is left. */
    void drainChanges() {
        if (topic.isDeleted() && topic.subscriptionCount() == 0 && messages.count() > 0) {
            LOG.warn("{} scheduled message(s) are dropped with their topic and its subscriptions.", messages.count());
            messages.clear(round.changes());
        }
        messages.drainChanges(round.changes());
        round.dueTopics().set(this, needsTurn ? 0 : Math.max(messages.nextDueMillis(), retryAtMillis));
    }
}
