package dev.serai.camel.database;

import com.google.common.collect.Maps;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.camel.database.Destination.Publish;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.sql.DataSource;
import org.apache.camel.RuntimeCamelException;
import org.jspecify.annotations.Nullable;

/**
 * The publishes of one Spring or JTA transaction. A subclass tells it what the transaction manager does. Any thread
 * may publish, and a timeout may end it from another. The thread of the transaction makes all other calls.
 */
public abstract class DatabaseTransaction {

    private enum Phase {
        OPEN,
        /** Serai has had its last call before the commit, so a further publish is written at once. */
        COMMITTING,
        /** It can only roll back, and will not say when it does. */
        ROLLBACK_ONLY,
        ENDED
    }

    private final Map<Destination, HeldPublishes> held = new LinkedHashMap<>();
    private final Set<Destination> written = new HashSet<>();
    private Phase phase = Phase.OPEN;

    /** Only this thread has the transaction's connections. */
    private @Nullable Thread committer;

    DatabaseTransaction() {}

    /** Checks the messages, and holds them until just before the commit. */
    public synchronized void publish(Destination destination, String topic, List<PubsubMessage> messages) {
        if (phase == Phase.ENDED
                || (phase == Phase.COMMITTING && !Thread.currentThread().equals(committer))) {
            throw ended();
        }
        held.computeIfAbsent(destination, HeldPublishes::new).add(new Publish(topic, messages));
        if (phase == Phase.COMMITTING) {
            writeHeld();
        } else if (phase == Phase.ROLLBACK_ONLY) {
            dropHeld();
        }
    }

    /**
     * A view of a data source whose connections work in this transaction, if the data source takes part in it.
     *
     * @throws IllegalStateException if it is known not to
     */
    public abstract DataSource enlisted(DataSource dataSource);

    /** The refusal of a data source that would commit or roll back on its own. */
    public static IllegalStateException notEnlisted() {
        return new IllegalStateException("The data source of the outbox option is not part of this transaction, so"
                + " its rows would not commit with it. Name the data source that the transaction manager controls.");
    }

    private static IllegalStateException ended() {
        return new IllegalStateException("The transaction of this publish has already ended, perhaps by its timeout,"
                + " so nothing is published in it. To publish all the same, set joinTransaction=false.");
    }

    final synchronized boolean holdsPublishes() {
        return held.values().stream().anyMatch(publishes -> publishes.size() > 0);
    }

    final synchronized boolean hasEnded() {
        return phase == Phase.ENDED;
    }

    /** How many publishes each destination has now. */
    final synchronized Map<Destination, Integer> position() {
        return Map.copyOf(Maps.transformValues(held, HeldPublishes::size));
    }

    final synchronized void rollBackTo(Map<Destination, Integer> position) {
        held.forEach((destination, publishes) -> publishes.keepFirst(position.getOrDefault(destination, 0)));
    }

    /** Writes all that is held. The caller must let an exception roll the transaction back. */
    final synchronized void writeBeforeCommit() {
        if (phase == Phase.ENDED) {
            throw ended();
        }
        phase = Phase.COMMITTING;
        committer = Thread.currentThread();
        writeHeld();
    }

    /** Makes it drop each publish once that is checked. */
    final synchronized void dropPublishes() {
        phase = Phase.ROLLBACK_ONLY;
    }

    /** Drops what is still held. Only the first call has an effect. */
    final synchronized void end(boolean committed) {
        phase = Phase.ENDED;
        dropHeld();
        if (committed) {
            written.forEach(Destination::committed);
        }
        written.clear();
    }

    private void writeHeld() {
        List<HeldPublishes> inOrder = new ArrayList<>(held.values());
        inOrder.sort(Comparator.comparing(publishes -> !publishes.destination().rollsBack()));
        try {
            for (HeldPublishes publishes : inOrder) {
                publishes.write(this);
                written.add(publishes.destination());
            }
        } catch (SQLException | RuntimeException e) {
            // Always wrapped, since Spring does not roll back after one of its own TransactionExceptions.
            throw new RuntimeCamelException("The transaction's messages could not be published: " + e.getMessage(), e);
        } finally {
            dropHeld();
        }
    }

    private void dropHeld() {
        held.values().forEach(HeldPublishes::close);
        held.clear();
    }
}
