package dev.serai.camel.database;

import dev.serai.broker.Transaction;
import dev.serai.camel.database.Destination.Publish;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** What one database transaction holds for one destination. */
final class HeldPublishes implements AutoCloseable {

    private final Destination destination;
    private final List<Publish> publishes = new ArrayList<>();

    /** Checks the messages, and counts them on the memory budget. */
    private Transaction held;

    /** Whether {@link #held} has publishes that were rolled back to a savepoint. */
    private boolean holdsDropped;

    HeldPublishes(Destination destination) {
        this.destination = destination;
        this.held = destination.broker().newTransaction();
    }

    Destination destination() {
        return destination;
    }

    void add(Publish publish) {
        held.publish(publish.topic(), publish.messages());
        publishes.add(publish);
    }

    int size() {
        return publishes.size();
    }

    void keepFirst(int count) {
        if (count < publishes.size()) {
            publishes.subList(count, publishes.size()).clear();
            holdsDropped = true;
        }
    }

    void write(DatabaseTransaction transaction) throws SQLException {
        if (publishes.isEmpty()) {
            return;
        }
        if (holdsDropped) {
            held.close();
            held = destination.broker().newTransaction();
            publishes.forEach(publish -> held.publish(publish.topic(), publish.messages()));
        }
        destination.write(publishes, held, transaction);
    }

    @Override
    public void close() {
        held.close();
    }
}
