package dev.serai.kafka.group;

import dev.serai.broker.admin.BrokerHealth;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaAddress;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.progress.ProgressTopic;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Proves, again and again, that this node has acted on the whole progress topic. A partition gets a new owner only after a
 * session's timeout, so a proof that is half as old shows that the node's partitions are still its own.
 */
public final class OwnershipCheck {

    private static final Logger LOG = LoggerFactory.getLogger(OwnershipCheck.class);
    private static final BrokerHealth UP = new BrokerHealth(BrokerHealth.State.UP, "The broker is up.");

    private final KafkaAddress address;
    private final TopologyTopic topology;
    private final ProgressTopic progressTopic;
    private final DeliveryLoop loop;
    private final long validNanos;
    private volatile long provenAtNanos = System.nanoTime();
    private volatile boolean everProven;
    private volatile @Nullable String problem;
    private boolean loggedDown;

    public OwnershipCheck(
            KafkaAddress address, TopologyTopic topology, ProgressTopic progressTopic, DeliveryLoop loop) {
        this.address = address;
        this.topology = topology;
        this.progressTopic = progressTopic;
        this.loop = loop;
        validNanos = address.sessionTimeout().toNanos() / 2;
    }

    /** Returns whether it has a new proof. It blocks. */
    public boolean prove() {
        long began = System.nanoTime();
        try {
            progressTopic.catchUp();
            // This bounds how long the node can go on delivering a subscription that another has paused.
            topology.current();
            loop.awaitRound();
            provenAtNanos = began;
            everProven = true;
            problem = null;
            return true;
        } catch (RuntimeException e) {
            problem = KafkaFailures.of(e).getMessage();
            return false;
        }
    }

    /** Whether a whole session has passed with no proof, counting from this time at the earliest. */
    public boolean hasLapsedSince(long nanos) {
        long now = System.nanoTime();
        return Math.min(now - nanos, now - provenAtNanos) > 2 * validNanos;
    }

    public BrokerHealth health() {
        String known = problem;
        return known == null && !isOverdue()
                ? UP
                : new BrokerHealth(BrokerHealth.State.DOWN, known != null ? known : address + " does not answer.");
    }

    /** Kafka's clients retry in silence until their timeout. For one caller at a time. */
    public void logChange() {
        BrokerHealth health = health();
        boolean down = !health.equals(UP);
        if (down && !loggedDown) {
            LOG.warn(
                    "{} Consumers wait for it, and other calls fail within {} s.",
                    health.detail(),
                    address.timeout().toSeconds());
        } else if (!down && loggedDown) {
            LOG.info("{} answers now.", address);
        }
        loggedDown = down;
    }

    /** Whether the last proof still holds. The node starts no delivery unless it does. */
    boolean isProven() {
        return everProven && !isOverdue();
    }

    private boolean isOverdue() {
        return System.nanoTime() - provenAtNanos > validNanos;
    }
}
