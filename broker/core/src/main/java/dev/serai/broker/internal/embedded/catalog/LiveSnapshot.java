package dev.serai.broker.internal.embedded.catalog;

import com.google.pubsub.v1.Snapshot;
import dev.serai.broker.internal.delivery.state.Backlog;

/**
 * A snapshot in the running engine. Its backlog never changes, and keeps the topic's chunks from being trimmed.
 *
 * @param source the subscription that it was taken of, or {@link #UNKNOWN_SOURCE}
 */
public record LiveSnapshot(long id, Snapshot stored, LiveTopic topic, Backlog backlog, long source) {

    /** Before format 3, none was stored. */
    static final long UNKNOWN_SOURCE = 0;

    /** Whether it was taken of this subscription. In doubt, a deleted one counts, whose messages nobody else can get. */
    public boolean isOf(long subscription, EmbeddedCatalog catalog) {
        return source == UNKNOWN_SOURCE ? catalog.subscriptionById(subscription) == null : source == subscription;
    }

    /** The settings, with the topic's present name. */
    public Snapshot settings() {
        return stored.toBuilder().setTopic(topic.settings().getName()).build();
    }
}
