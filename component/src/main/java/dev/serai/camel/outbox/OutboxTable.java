package dev.serai.camel.outbox;

import static com.google.common.base.Preconditions.checkState;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.camel.database.Destination.Publish;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** All of the outbox's SQL, on one connection, for the rows of one broker. */
final class OutboxTable {

    /** The oldest row of one topic of any broker. */
    record Oldest(String broker, String topic, Duration age) {}

    /** The next rows of a topic, and the size of their messages. */
    record Batch(List<Long> ids, long bytes) {}

    record Row(ByteString message, String deduplicationId) {}

    private static final String DDL = "dev/serai/camel/outbox/postgresql.sql";

    /** The driver keeps a copy of each message until its statement is sent. */
    private static final int INSERT_BYTES = 1 << 20;

    /** It jumps through the primary key from topic to topic, so a long backlog does not slow it. */
    private static final String OLDEST = """
            WITH RECURSIVE oldest AS (
                (SELECT broker, topic, created_at FROM serai_outbox ORDER BY broker, topic, id LIMIT 1)
                UNION ALL
                SELECT following.* FROM oldest, LATERAL (
                    SELECT broker, topic, created_at FROM serai_outbox
                    WHERE (broker, topic) > (oldest.broker, oldest.topic)
                    ORDER BY broker, topic, id LIMIT 1) following)
            SELECT broker, topic, (extract(epoch FROM clock_timestamp() - created_at) * 1000)::bigint FROM oldest
            """;

    private static final String OF_TOPIC = " FROM serai_outbox WHERE broker = ? AND topic = ?";

    /** The range keeps a scan of the index from going on through the whole backlog. */
    private static final String OF_BATCH = " AND id BETWEEN ? AND ? AND id = ANY (?)";

    /** The table is mostly empty, and a plan that was made for that would read a whole backlog for each batch. */
    private static final String USE_INDEX = "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off";

    private final Connection connection;
    private final String broker;

    OutboxTable(Connection connection, String broker) {
        this.connection = connection;
        this.broker = broker;
    }

    /**
     * Checks the database and the table.
     *
     * @throws IllegalStateException if they will not do
     * @throws SQLException if the database gave no answer
     */
    void check() throws SQLException {
        String product = connection.getMetaData().getDatabaseProductName();
        checkState(product.equals("PostgreSQL"), "The outbox option works only with PostgreSQL, not with %s.", product);
        try (Statement statement = connection.createStatement()) {
            // These touch no row, but need every column and right.
            statement.execute("""
                    SELECT id, broker, topic, message, deduplication_id, created_at FROM serai_outbox WHERE false;
                    INSERT INTO serai_outbox (broker, topic, message) SELECT '', '', '' WHERE false;
                    DELETE FROM serai_outbox WHERE false""");
        } catch (SQLException e) {
            // SQL's class of states for what is missing or forbidden.
            if (Objects.toString(e.getSQLState(), "").startsWith("42")) {
                throw new IllegalStateException("The outbox option needs the table serai_outbox, with the rights to"
                        + " select, insert and delete. Create it with " + DDL + " from the jar of camel-pubsub."
                        + " PostgreSQL said: " + e.getMessage());
            }
            throw e;
        }
    }

    /** What an operator runs to give one broker's rows to another. */
    static String statementToMove(String from, String to) {
        return "UPDATE serai_outbox SET broker = '%s' WHERE broker = '%s';".formatted(to, from.replace("'", "''"));
    }

    /** The id of the connection's transaction. */
    String transactionId() throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return all(statement.executeQuery("SELECT pg_current_xact_id()"), row -> row.getString(1))
                    .get(0);
        }
    }

    void insert(List<Publish> publishes) throws SQLException {
        try (PreparedStatement insert =
                connection.prepareStatement("INSERT INTO serai_outbox (broker, topic, message) VALUES (?, ?, ?)")) {
            long unsent = 0;
            for (Publish publish : publishes) {
                for (PubsubMessage message : publish.messages()) {
                    insert.setString(1, broker);
                    insert.setString(2, publish.topic());
                    insert.setBytes(3, message.toByteArray());
                    insert.addBatch();
                    unsent += message.getSerializedSize();
                    if (unsent >= INSERT_BYTES) {
                        insert.executeBatch();
                        unsent = 0;
                    }
                }
            }
            insert.executeBatch();
        }
    }

    List<Oldest> oldestOfEachTopic() throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(USE_INDEX);
            return all(
                    statement.executeQuery(OLDEST),
                    row -> new Oldest(row.getString(1), row.getString(2), Duration.ofMillis(row.getLong(3))));
        }
    }

    /**
     * Begins a transaction that has a topic to itself, unless another relay has. The lock ends with the transaction, so it
     * works through a pooler, and the server ends that if its client falls silent.
     */
    boolean tryLock(String topic, Duration silence) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            // At a stricter level, the next statements could see rows that the last holder has deleted.
            statement.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
                    + " SET LOCAL idle_in_transaction_session_timeout = " + silence.toMillis() + "; " + USE_INDEX);
        }
        try (PreparedStatement lock = connection.prepareStatement(
                "SELECT pg_try_advisory_xact_lock('serai_outbox'::regclass::oid::int, ?)")) {
            lock.setInt(1, (broker + topic).hashCode());
            return all(lock.executeQuery(), row -> row.getBoolean(1)).get(0);
        }
    }

    /** The first rows that have committed, up to the one that reaches the size. Rows with lower ids may still come. */
    Batch next(String topic, int maxRows, long maxBytes) throws SQLException {
        try (PreparedStatement select = ofTopic("SELECT id, octet_length(message)", " ORDER BY id LIMIT ?", topic)) {
            select.setInt(3, maxRows);
            List<Long> ids = new ArrayList<>();
            long bytes = 0;
            try (ResultSet rows = select.executeQuery()) {
                while (bytes < maxBytes && rows.next()) {
                    ids.add(rows.getLong(1));
                    bytes += rows.getLong(2);
                }
            }
            return new Batch(ids, bytes);
        }
    }

    List<Row> read(String topic, Batch batch) throws SQLException {
        try (PreparedStatement select = ofTopic("SELECT message, deduplication_id", OF_BATCH + " ORDER BY id", topic)) {
            setIds(select, batch);
            return all(
                    select.executeQuery(),
                    row -> new Row(UnsafeByteOperations.unsafeWrap(row.getBytes(1)), row.getString(2)));
        }
    }

    void delete(String topic, Batch batch) throws SQLException {
        try (PreparedStatement delete = ofTopic("DELETE", OF_BATCH, topic)) {
            setIds(delete, batch);
            delete.executeUpdate();
        }
    }

    private PreparedStatement ofTopic(String start, String end, String topic) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(start + OF_TOPIC + end);
        statement.setString(1, broker);
        statement.setString(2, topic);
        return statement;
    }

    private void setIds(PreparedStatement statement, Batch batch) throws SQLException {
        List<Long> ids = batch.ids();
        statement.setLong(3, ids.get(0));
        statement.setLong(4, ids.get(ids.size() - 1));
        statement.setArray(5, connection.createArrayOf("bigint", ids.toArray()));
    }

    private interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private static <T> List<T> all(ResultSet rows, RowReader<T> reader) throws SQLException {
        try (rows) {
            List<T> all = new ArrayList<>();
            while (rows.next()) {
                all.add(reader.read(rows));
            }
            return all;
        }
    }
}
