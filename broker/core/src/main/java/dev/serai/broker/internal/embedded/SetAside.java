package dev.serai.broker.internal.embedded;

import com.google.pubsub.v1.Topic;
import dev.serai.broker.internal.embedded.log.Chunk;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.message.MessageIds;
import dev.serai.broker.internal.rules.AdminRules;
import dev.serai.broker.internal.rules.DeadLetterRules;

/** Dead-letters one message at an operator's word, wherever it is. */
final class SetAside {

    private SetAside() {}

    static void run(Catalog catalog, LiveSubscription subscription, String messageId) {
        subscription.checkAttached();
        TopicLog log = subscription.topic().log();
        long offset = MessageIds.offsetOf(log.id(), messageId);
        if (offset < 0 || !subscription.backlog().contains(offset)) {
            throw AdminRules.noSuchMessage(subscription.settings().getName());
        }
        Chunk chunk = log.chunkAt(offset);
        String topic = DeadLetterRules.topicOf(subscription.settings());
        if (!subscription.settings().hasDeadLetterPolicy() && catalog.findTopic(topic) == null) {
            catalog.createTopic(Topic.newBuilder().setName(topic).build());
        }
        subscription
                .deadLetters()
                .publishOrRefuse(
                        subscription.settings(),
                        chunk.copyOf(offset).decodeUnderFirstId(),
                        subscription.records().failures(offset),
                        DeadLetterRules.setAside(subscription.records().lastError(offset)));
        subscription.records().deadLettered++;
        subscription.local().revoke(offset);
        subscription.pulled().revoke(offset);
        subscription.drop(chunk, offset);
    }
}
