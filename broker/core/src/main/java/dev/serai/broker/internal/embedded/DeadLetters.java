package dev.serai.broker.internal.embedded;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.embedded.log.Audience;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.rules.Names;
import dev.serai.broker.internal.text.LogThrottle;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes one subscription's dead letters, past every limit on size and disk, to where they will be kept. */
final class DeadLetters {

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetters.class);

    private final Catalog catalog;
    private final Round round;
    private final LogThrottle movedNotice = new LogThrottle(Duration.ofSeconds(10));
    private final LogThrottle failureWarning = new LogThrottle(Duration.ofMinutes(1));

    DeadLetters(Catalog catalog, Round round) {
        this.catalog = catalog;
        this.round = round;
    }

    /** Tells whether the dead letter is in this round's write. If not, the original must stay. */
    boolean publish(Subscription source, PubsubMessage original, int attempts, String reason) {
        try {
            publishOrRefuse(source, original, attempts, reason);
            return true;
        } catch (BrokerException refusal) {
            if (failureWarning.allows(round.now())) {
                LOG.warn(
                        "Message {} stays in {}, because it cannot be dead-lettered: {}",
                        original.getMessageId(),
                        source.getName(),
                        refusal.getMessage());
            }
            return false;
        }
    }

    void publishOrRefuse(Subscription source, PubsubMessage original, int attempts, String reason) {
        PubsubMessage letter = DeadLetterRules.letter(source, original, attempts, reason);
        LiveTopic topic = catalog.topic(DeadLetterRules.topicOf(source));
        if (!topic.wouldReceive(letter)) {
            createKeeper(topic.settings().getName());
        }
        topic.append(letter, Audience.DEAD_LETTERS);
        if (movedNotice.allows(round.now())) {
            LOG.info(
                    "Message {} of {} goes to {} after {} attempt(s).",
                    original.getMessageId(),
                    Names.id(source.getName()),
                    Names.id(topic.settings().getName()),
                    attempts);
        }
    }

    private void createKeeper(String topic) {
        String name = catalog.createSubscription(DeadLetterRules.keeper(topic, catalog::hasSubscription))
                .getName();
        LOG.warn("No subscription would receive a dead letter in {}, so {} was created to keep it.", topic, name);
    }
}
