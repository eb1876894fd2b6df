package dev.serai.broker.internal.embedded;

import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.embedded.catalog.LiveTopic;
import dev.serai.broker.internal.embedded.loop.Engine;
import dev.serai.broker.internal.rules.PublishOptions;
import dev.serai.broker.internal.schema.TopicSchema;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Messages that were checked on their publisher's thread, on their way to the engine's.
 *
 * @param checkedFor the topic that had this name at the time, if any
 * @param options see {@link LiveTopic#publish}
 */
record CheckedPublish(
        String topic,
        @Nullable LiveTopic checkedFor,
        List<PubsubMessage> messages,
        List<PublishOptions> options,
        long bytes) {

    /**
     * The topic to append to, if the disk has room for it. If its settings have changed since the check, the publish counts as made before that
     * change. But a publish cannot count as made before its topic was created, so in that case a check against a schema
     * is not valid.
     */
    LiveTopic destination(Engine engine) {
        LiveTopic live = engine.topic(topic);
        if (!live.equals(checkedFor) && (hasSchema(live) || hasSchema(checkedFor))) {
            throw new BrokerException(
                    Code.ABORTED,
                    topic + " appeared during this publish, so nothing was checked against its schema settings or"
                            + " published: publish again.");
        }
        engine.checkDiskSpace(live);
        return live;
    }

    private static boolean hasSchema(@Nullable LiveTopic topic) {
        return topic != null && !topic.schema().equals(TopicSchema.NONE);
    }
}
