package dev.serai.broker.internal.embedded.catalog;

import com.google.pubsub.v1.Snapshot;
import dev.serai.broker.internal.delivery.state.Backlog;

/**
 * A snapshot in the running engine. Its backlog never changes, and keeps the topic's chunks from being trimmed.
 *
 * @param source the subscription that it was taken of, or {@link #UNKNOWN_SOURCE}
 */
public record LiveSnapshot(long id, Snapshot stored, LiveTopic topic, Backlog backlog, long source) {

    /** Formats 1 and 2 did not store the source. */
    static final long UNKNOWN_SOURCE = 0;

    /**
     * Whether it was taken of this subscription. If the source is unknown, any deleted subscription counts, since
     * nobody else can get the messages that were redriven to it.
     */
    public boolean isOf(long subscription, EmbeddedCatalog catalog) {
        return source == UNKNOWN_SOURCE ? catalog.subscriptionById(subscription) == null : source == subscription;
    }

    /** The settings, with the topic's present name. */
    public Snapshot settings() {
        return stored.toBuilder().setTopic(topic.settings().getName()).build();
    }
}
