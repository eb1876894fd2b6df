package dev.serai.broker.internal.embedded.catalog;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.embedded.log.ScheduledMessages;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.log.SummarizingLogger;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Decides which messages of one topic wait for their time, and moves them into its log when that has come. */
public final class TopicSchedule {

    private static final Logger LOG = SummarizingLogger.of(TopicSchedule.class);
    private static final long RETRY_MILLIS = 10_000;

    private final LiveTopic topic;
    private final ScheduledMessages messages;
    private final Round round;

    private @Nullable String damage;

    /** The wall time before which a damaged message is not read again. */
    private long retryAtMillis;

    TopicSchedule(LiveTopic topic, ScheduledMessages messages, Round round) {
        this.topic = topic;
        this.messages = messages;
        this.round = round;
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
    long add(PubsubMessage message, long dueMillis) {
        round.changed(topic);
        round.sync();
        return messages.add(message, dueMillis, round.changes());
    }

    /** Moves as many of the due messages as the quota allows. It must come before any command of the round. */
    void moveDue() {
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
                    + " on cannot be read (" + unreadable.getMessage() + "). No seek skips these: restore the data"
                    + " directory, or delete the topic and its subscriptions.";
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
        round.dueTopics().set(this, Math.max(messages.nextDueMillis(), retryAtMillis));
    }
}
