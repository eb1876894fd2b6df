package dev.serai.broker.internal.embedded.catalog;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.deadletter.DeadLetterLog;
import dev.serai.broker.internal.embedded.log.Recipients;
import dev.serai.broker.internal.embedded.log.TopicLog;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.spi.DeadLetterSink;

/**
 * Appends one subscription's dead letters to their topic, regardless of the limits on size and disk space. If no
 * subscription would receive a letter, it creates one.
 */
final class DeadLetterAppender {

    /** To decode, build and encode a letter takes about as long as to read this many records. */
    private static final int RECORDS_PER_LETTER = 8;

    private final EmbeddedCatalog catalog;
    private final TopicLog sourceLog;
    private final DeadLetterLog log = new DeadLetterLog();

    DeadLetterAppender(EmbeddedCatalog catalog, TopicLog sourceLog) {
        this.catalog = catalog;
        this.sourceLog = sourceLog;
    }

    /** Moves a subscription's dead letters, as many in each round as {@link Round#deadLetterQuota} allows. */
    DeadLetterSink sinkOf(LiveSubscription source, Round round) {
        return new DeadLetterSink() {
            @Override
            public boolean hasRoom() {
                return !round.deadLetterQuota().isUsedUp();
            }

            @Override
            public void move(Request request) {
                long before = round.quota().used();
                source.apply(request.result(tryAppend(source.settings(), request)));
                long read = round.quota().used() - before;
                round.deadLetterQuota().count(RECORDS_PER_LETTER, Math.max(read, request.size()));
            }
        };
    }

    /** Returns whether the dead letter is in this round's write. If not, the original must stay. */
    private boolean tryAppend(Subscription source, DeadLetterSink.Request request) {
        long offset = request.delivery().offset();
        try {
            append(source, offset, request.attempts(), request.reason());
            return true;
        } catch (BrokerException refusal) {
            log.failed(source, sourceLog.messageId(offset), refusal);
            return false;
        }
    }

    void append(Subscription source, long offset, int attempts, String reason) {
        // A consumer may have changed the data of its own copy.
        PubsubMessage original = sourceLog.chunkAt(offset).copyOf(offset).decodeUnderFirstId();
        PubsubMessage letter = DeadLetterRules.letter(source, original, attempts, reason);
        String name = DeadLetterRules.topicOf(source);
        LiveTopic topic = catalog.topic(name);
        if (!topic.wouldReceive(letter)) {
            Subscription created =
                    catalog.createSubscription(DeadLetterRules.keepingSubscription(name, catalog::hasSubscription));
            DeadLetterLog.keepingSubscriptionCreated(name, created.getName());
        }
        topic.append(letter, Recipients.DEAD_LETTERS);
        log.moved(source, original.getMessageId(), attempts);
    }
}
