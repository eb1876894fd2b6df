package dev.serai.camel.database;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Transaction;
import java.sql.SQLException;
import java.util.List;

/** Where held publishes go just before their database transaction commits. Equal destinations get theirs together. */
public interface Destination {

    /** One call of a producer. */
    record Publish(String topic, List<PubsubMessage> messages) {}

    /** The broker that checks the messages, and that they are meant for. */
    Broker broker();

    /**
     * Takes the publishes, on the transaction's thread. An exception rolls the transaction back.
     *
     * @param held has the same publishes, and is closed afterwards
     */
    void write(List<Publish> publishes, Transaction held, DatabaseTransaction transaction) throws SQLException;

    /** Whether a rollback undoes {@link #write}. Such destinations are written to first. */
    default boolean rollsBack() {
        return false;
    }

    /** The transaction has committed what was written. */
    default void committed() {}

    /** The broker itself. */
    record ToBroker(Broker broker) implements Destination {
        @Override
        public void write(List<Publish> publishes, Transaction held, DatabaseTransaction transaction) {
            var unused = BrokerException.await(held.commit());
        }
    }
}
