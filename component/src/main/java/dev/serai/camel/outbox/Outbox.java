package dev.serai.camel.outbox;

import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Transaction;
import dev.serai.broker.internal.rules.PublishOptions;
import dev.serai.camel.database.DatabaseTransaction;
import dev.serai.camel.database.Destination;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;

/**
 * Writes a transaction's messages to the outbox table of one data source. That happens just before the commit, when the
 * transaction has all its row locks, so two transactions that change the same row number their messages in that order.
 */
final class Outbox implements Destination {

    private static final int TOPIC_CHECK_SECONDS = 2;

    private final DataSource dataSource;
    private final Broker broker;
    private final String brokerId;
    private final Relay relay;
    private final Set<String> checkedTopics = ConcurrentHashMap.newKeySet();

    private volatile boolean knownToEnlist;

    Outbox(DataSource dataSource, Broker broker, String brokerId, Relay relay) {
        this.dataSource = dataSource;
        this.broker = broker;
        this.brokerId = brokerId;
        this.relay = relay;
    }

    @Override
    public Broker broker() {
        return broker;
    }

    @Override
    public void write(List<Publish> publishes, Transaction held, DatabaseTransaction transaction) throws SQLException {
        for (Publish publish : publishes) {
            // Holding a publish has checked these only if the broker is embedded.
            checkExists(publish.topic());
            publish.messages()
                    .forEach(
                            message -> PublishOptions.of(message, broker.clock().wallMillis()));
        }
        DataSource enlisted = transaction.enlisted(dataSource);
        // A pool that has no part in the transaction may have auto-commit off, and would drop the rows without a word.
        if (!knownToEnlist && !transactionId(enlisted).equals(transactionId(enlisted))) {
            throw DatabaseTransaction.notEnlisted();
        }
        knownToEnlist = true;
        try (Connection connection = enlisted.getConnection()) {
            if (connection.getAutoCommit()) {
                throw DatabaseTransaction.notEnlisted();
            }
            new OutboxTable(connection, brokerId).insert(publishes);
        }
    }

    @Override
    public boolean rollsBack() {
        return true;
    }

    @Override
    public void committed() {
        relay.committed();
    }

    /** A broker that runs elsewhere is asked once for each topic. If it is down, the row is written all the same. */
    private void checkExists(String topic) {
        if (!checkedTopics.contains(topic)) {
            Throwable failure = broker.getTopic(topic)
                    .handle((found, thrown) -> thrown instanceof CompletionException ? thrown.getCause() : thrown)
                    .completeOnTimeout(null, TOPIC_CHECK_SECONDS, TimeUnit.SECONDS)
                    .join();
            if (failure instanceof BrokerException refusal && refusal.code() == Code.NOT_FOUND) {
                throw refusal;
            }
            checkedTopics.add(topic);
        }
    }

    private String transactionId(DataSource source) throws SQLException {
        try (Connection connection = source.getConnection()) {
            return new OutboxTable(connection, brokerId).transactionId();
        }
    }
}
