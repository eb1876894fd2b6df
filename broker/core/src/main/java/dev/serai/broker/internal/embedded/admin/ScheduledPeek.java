package dev.serai.broker.internal.embedded.admin;

import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.internal.embedded.catalog.LiveSubscription;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import dev.serai.broker.internal.embedded.log.ScheduledMessages;
import dev.serai.broker.internal.embedded.log.ScheduledMessages.Position;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.message.MessageIds;
import dev.serai.broker.internal.status.Peek;

/** The second part of a peek: the topic's scheduled messages that pass the subscription's filter. */
final class ScheduledPeek {

    /** A peek holds up its subscription's acks, so it gives up on a filter that passes few. */
    private static final int MAX_EXAMINED = 10_000;

    private final LiveSubscription subscription;
    private final Peek page;
    private Position position = Position.START;
    private int examined;
    private boolean done;

    ScheduledPeek(LiveSubscription subscription, Peek page) {
        this.subscription = subscription;
        this.page = page;
    }

    /** Adds messages as far as the quota allows, and returns whether that was all. */
    boolean step(ReadQuota quota) {
        try {
            boolean stopped = subscription.topic().schedule().messages().read(position, entry -> {
                position = entry.position().next();
                done = !add(entry) || ++examined == MAX_EXAMINED;
                return !done && !quota.isUsedUp();
            });
            return done || !stopped;
        } catch (StoreException e) {
            throw new BrokerException(
                    Code.DATA_LOSS, "A scheduled message cannot be read (" + e.getMessage() + ").", e);
        }
    }

    /** Returns false if the page is full. */
    private boolean add(ScheduledMessages.Entry entry) {
        if (!subscription.filter().matches(entry.message().getAttributesMap())) {
            return true;
        }
        long offset = MessageIds.offsetOfScheduled(entry.position().number());
        PubsubMessage message = entry.message().toBuilder()
                .setMessageId(MessageIds.of(subscription.log().id(), offset))
                .setPublishTime(Timestamps.fromMillis(entry.position().dueMillis()))
                .build();
        return page.add(new PeekedMessage(message, false, 0, null, null, true));
    }
}
