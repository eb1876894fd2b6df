package dev.serai.broker.internal.retention;

import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.internal.rules.ResourceRules;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * How long a subscription keeps its messages.
 *
 * @param ownMillis the subscription's own retention, for which it also keeps acked messages if it is asked to
 * @param unackedMillis how long an unacked message is kept: the longer of that and the topic's retention
 * @param keepsDeadLetters whether dead letters never expire, which holds unless a retention was set
 */
public record RetentionPolicy(String subscription, long ownMillis, long unackedMillis, boolean keepsDeadLetters) {

    private static final Logger LOG = LoggerFactory.getLogger(RetentionPolicy.class);

    public static RetentionPolicy of(Subscription settings, Topic topic) {
        long own = Durations.toMillis(ResourceRules.retentionOf(settings));
        return new RetentionPolicy(
                settings.getName(),
                own,
                Math.max(own, Durations.toMillis(topic.getMessageRetentionDuration())),
                !settings.hasMessageRetentionDuration());
    }

    /** The latest publish time of a message that has expired by this wall time. */
    public long expiredUpToMillis(long wallMillis) {
        return wallMillis - unackedMillis;
    }

    /** How long an unacked message with this publish time has left. */
    public Duration timeLeft(long publishMillis, long wallMillis) {
        return Duration.ofMillis(Math.max(0, publishMillis - expiredUpToMillis(wallMillis)));
    }

    /** Warns of the messages that one pass has expired, if there were any. */
    public void logExpired(long messages) {
        if (messages > 0) {
            LOG.warn(
                    "{} message(s) of {} expired unacked, at its retention of {}.",
                    messages,
                    subscription,
                    Duration.ofMillis(unackedMillis));
        }
    }
}
