package dev.serai.broker.engine;

import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.log.Chunk;
import dev.serai.broker.log.MessageIds;
import dev.serai.broker.log.TopicLog;
import dev.serai.broker.rules.DeadLetterRules;
import dev.serai.broker.rules.Names;

/** Dead-letters one message at an operator's word, wherever it is. */
final class SetAside {

    private SetAside() {}

    static void run(Catalog catalog, LiveSubscription subscription, String messageId) {
        subscription.checkAttached();
        TopicLog log = subscription.topic().log();
        long offset = MessageIds.offsetOf(log.id(), messageId);
        if (offset < 0 || subscription.backlog().next(offset) != offset) {
            throw new BrokerException(
                    Code.NOT_FOUND,
                    Names.id(subscription.settings().getName()) + " has no unacked message with that id.");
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
                        chunk.copyOf(offset).decode(),
                        subscription.records().failures(offset),
                        DeadLetterRules.setAside(subscription.records().lastError(offset)));
        subscription.records().deadLettered++;
        subscription.local().revoke(offset);
        subscription.pulled().revoke(offset);
        subscription.drop(chunk, offset);
    }
}
