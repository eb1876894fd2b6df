package dev.serai.kafka;

import dev.serai.broker.admin.BrokerHealth;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Proves, again and again, that this node has acted on the whole ledger. A successor is chosen only after a session's
 * timeout, so a proof that is half as old shows that the node's partitions are still its own.
 */
final class Pulse {

    private static final Logger LOG = LoggerFactory.getLogger(Pulse.class);
    private static final BrokerHealth UP = new BrokerHealth(BrokerHealth.State.UP, "The broker is up.");

    private final Node node;
    private final long patienceNanos;
    private volatile long provenAtNanos = System.nanoTime();
    private volatile boolean proven;
    private volatile @Nullable String problem;
    private boolean loggedDown;

    Pulse(Node node, Duration sessionTimeout) {
        this.node = node;
        patienceNanos = sessionTimeout.toNanos() / 2;
    }

    /** It blocks. */
    void beat() {
        long began = System.nanoTime();
        try {
            node.ledger.catchUp();
            node.loop.pass();

            provenAtNanos = began;
            proven = true;
            problem = null;
            // Delivery stops while it is out of touch.
            node.loop.submit(node.consumptions::touchAll);
        } catch (RuntimeException e) {
            problem = Failures.of(e).getMessage();
        }
    }

    boolean isInTouch() {
        return proven && !isOverdue();
    }

    /** Whether a whole session has passed with no proof, counting from this time at the earliest. */
    boolean hasLapsedSince(long nanos) {
        long now = System.nanoTime();
        return Math.min(now - nanos, now - provenAtNanos) > 2 * patienceNanos;
    }

    BrokerHealth health() {
        String known = problem;
        return known == null && !isOverdue()
                ? UP
                : new BrokerHealth(
                        BrokerHealth.State.DOWN, known != null ? known : node.cluster.address + " does not answer.");
    }

    /** Kafka's clients retry in silence until their timeout. For one caller at a time. */
    void logChange() {
        BrokerHealth health = health();
        boolean down = !health.equals(UP);
        if (down && !loggedDown && !node.calls.isClosed()) {
            LOG.warn(
                    "{} Consumers wait for it, and other calls fail within {} s.",
                    health.detail(),
                    node.cluster.address.timeout().toSeconds());
        } else if (!down && loggedDown) {
            LOG.info("{} answers now.", node.cluster.address);
        }
        loggedDown = down;
    }

    private boolean isOverdue() {
        return System.nanoTime() - provenAtNanos > patienceNanos;
    }
}
