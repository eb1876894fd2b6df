package dev.serai.broker.internal.deadletter;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs what becomes of dead letters, without flooding the log in an outage. Safe for any number of threads. */
public final class DeadLetterLog {

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetterLog.class);

    private final Logger summarized = SummarizingLogger.of(DeadLetterLog.class);

    /** Logs that a message is being dead-lettered. */
    public void moved(Subscription source, String messageId, int attempts) {
        summarized.info(
                "Message {} of {} goes to {} after {} attempt(s).",
                messageId,
                Names.id(source.getName()),
                Names.id(DeadLetterRules.topicOf(source)),
                attempts);
    }

    /** Logs that a message could not be dead-lettered. */
    public void failed(Subscription source, String messageId, BrokerException why) {
        summarized.warn(
                "Message {} stays in {}, because it cannot be dead-lettered: {}",
                messageId,
                source.getName(),
                why.getMessage());
    }

    /** Logs that a subscription was created because no other would receive a dead letter. */
    public static void keepingSubscriptionCreated(String topic, String subscription) {
        LOG.warn(
                "No subscription would receive a dead letter in {}, so {} was created to keep it.",
                topic,
                subscription);
    }
}
