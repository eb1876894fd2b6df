package dev.serai.broker.internal.embedded.admin;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.Cancellation;
import dev.serai.broker.internal.embedded.catalog.LiveTopic;
import dev.serai.broker.internal.embedded.catalog.TopicSchedule;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.embedded.log.ScheduleRecount;
import dev.serai.broker.internal.embedded.log.ScheduledMessages;
import dev.serai.broker.internal.embedded.log.ScheduledMessages.Position;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.filter.Filter;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Runs a {@link Cancellation} in steps. Meanwhile the topic's messages go on being scheduled and coming due. */
public final class StepwiseCancellation implements StepwiseJob {

    private final LiveTopic topic;
    private final Cancellation request;
    private final Filter filter;
    private final TopicSchedule schedule;
    private final ScheduledMessages messages;
    private final Runnable checkOpen;
    private final ScheduleRecount recount = new ScheduleRecount();

    /** What is published after the call stays. */
    private final long lastNumber;

    private Position position;
    private long cancelled;
    private long remaining;

    /** {@code checkOpen} throws once the broker is closing, which would otherwise wait for all the steps. */
    public StepwiseCancellation(LiveTopic topic, Cancellation request, Runnable checkOpen) {
        this.topic = topic;
        this.request = request;
        this.checkOpen = checkOpen;
        filter = Filter.parse(request.filter());
        schedule = topic.schedule();
        messages = schedule.messages();
        lastNumber = messages.lastNumber();
        Instant dueAfter = request.dueAfter();
        position = dueAfter == null ? Position.START : Position.after(dueAfter);
    }

    @Override
    public @Nullable String heldSubscription() {
        return null;
    }

    @Override
    public boolean step(ReadQuota quota) {
        checkOpen.run();
        if (topic.isDeleted()) {
            throw new BrokerException(Code.NOT_FOUND, request.topic() + " was deleted meanwhile.");
        }
        return !messages.hasUnwrittenRecords() && (request.damaged() ? cancelUnreadable() : cancelMatching(quota));
    }

    public Cancellation.Result result() {
        return new Cancellation.Result(cancelled, remaining);
    }

    private boolean cancelUnreadable() {
        long before = messages.count();
        boolean done = schedule.recount(recount, !request.dryRun());
        remaining = recount.count();
        cancelled = before - remaining;
        return done;
    }

    private boolean cancelMatching(ReadQuota quota) {
        try {
            boolean stopped = messages.read(position, entry -> {
                position = entry.position().next();
                if (entry.position().number() <= lastNumber
                        && filter.matches(entry.message().getAttributesMap())) {
                    cancelled++;
                    if (!request.dryRun()) {
                        schedule.cancel(entry);
                    }
                }
                return !quota.isUsedUp();
            });
            remaining = Math.max(0, messages.count() - (request.dryRun() ? cancelled : 0));
            return !stopped;
        } catch (StoreException e) {
            throw new BrokerException(
                    Code.DATA_LOSS,
                    "After " + cancelled + " that matched, a scheduled message cannot be read (" + e.getMessage()
                            + "). To go on, first discard it with: serai cancel " + request.topic() + " --damaged",
                    e);
        }
    }
}
