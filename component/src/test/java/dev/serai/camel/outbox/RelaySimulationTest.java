package dev.serai.camel.outbox;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.Reflection;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.camel.database.Destination.Publish;
import dev.serai.camel.testing.DatabaseTestSupport;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.postgresql.PGConnection;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/**
 * Transactions and relays share a table on a real PostgreSQL, and one thread takes their steps in a seeded order. In the
 * middle of a relay's publish, the others go on, the relay may lose its connection, and the broker may fail before or
 * after it stores. {@code -Dserai.simulation.seeds=500} runs more seeds.
 */
class RelaySimulationTest extends DatabaseTestSupport {

    private static final String BROKER_ID = "shared";
    private static final String TOPIC = topic("placed");
    private static final int STEPS = 100;

    private final List<Writer> writers = new ArrayList<>();
    private final List<Instance> instances = new ArrayList<>();
    private final List<String> committed = new ArrayList<>();

    private Random random;
    private boolean deduplicates;
    private boolean faults = true;
    private int written;

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("serai.simulation.seeds", 8));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void whatWasCommittedIsPublishedInTheOrderOfItsKey(long seed) throws Exception {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        deduplicates = seed % 2 == 0;
        for (String key : List.of("a", "b", "c")) {
            writers.add(new Writer(key));
            instances.add(new Instance());
        }

        for (int step = 0; step < STEPS; step++) {
            takeStep();
        }
        faults = false;
        for (Writer writer : writers) {
            writer.end(true);
        }
        eventually(() -> {
            instances.get(0).relay();
            return outboxRows() == 0;
        });

        List<String> published = placed();
        assertThat(byKey(
                        deduplicates ? published : published.stream().distinct().toList()))
                .isNotEmpty()
                .isEqualTo(byKey(committed));
    }

    @Test
    void aRelayThatFallsSilentLosesItsLockAndCanDeleteNothing() throws Exception {
        OutboxTable silent = new OutboxTable(connect(), BROKER_ID);
        Connection other = connect();
        OutboxTable next = new OutboxTable(other, BROKER_ID);
        next.insert(List.of(new Publish(TOPIC, List.of(message("a").build()))));
        other.commit();
        assertThat(silent.tryLock(TOPIC, Duration.ofMillis(100))).isTrue();

        eventually(() -> {
            other.rollback();
            return next.tryLock(TOPIC, Duration.ofMinutes(1));
        });

        OutboxTable.Batch batch = next.next(TOPIC, 1, 1);
        assertThatThrownBy(() -> silent.delete(TOPIC, batch)).isInstanceOf(SQLException.class);
        assertThat(outboxRows()).isOne();
    }

    @Test
    void aBatchDoesNotReadTheBacklogOfATableThatWasEmpty() throws Exception {
        Connection connection = connect();
        OutboxTable table = new OutboxTable(connection, BROKER_ID);
        JdbcTemplate jdbc = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
        outside.execute("VACUUM ANALYZE serai_outbox");
        String rowsRead =
                "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'serai_outbox'";

        // The small rounds let the driver and the server settle on their plans.
        for (int round = 0; round <= 12; round++) {
            table.insert(List.of(new Publish(
                    TOPIC,
                    Collections.nCopies(round < 12 ? 1 : 2000, message("a").build()))));
            connection.commit();
            assertThat(table.tryLock(TOPIC, Duration.ofMinutes(1))).isTrue();
            long before = jdbc.queryForObject(rowsRead, Long.class);
            OutboxTable.Batch batch = table.next(TOPIC, 10, 1000);
            assertThat(table.read(TOPIC, batch)).hasSameSizeAs(batch.ids());
            table.delete(TOPIC, batch);
            assertThat(jdbc.queryForObject(rowsRead, Long.class) - before).isLessThan(100);
            connection.commit();
        }
    }

    private void takeStep() throws SQLException, InterruptedException {
        Writer writer = writers.get(random.nextInt(writers.size()));
        switch (random.nextInt(3)) {
            case 0 -> writer.insert();
            case 1 -> writer.end(random.nextInt(4) > 0);
            default -> instances.get(random.nextInt(instances.size())).relay();
        }
    }

    private Connection connect() throws SQLException {
        Connection connection = DriverManager.getConnection(url);
        resources.push(connection);
        connection.setAutoCommit(false);
        return connection;
    }

    private static Map<Character, List<String>> byKey(List<String> texts) {
        return texts.stream().collect(Collectors.groupingBy(text -> text.charAt(0)));
    }

    /** Runs the transactions of one key, one after the other, as a row's lock would make them. */
    private final class Writer {
        private final String key;
        private final Connection connection = connect();
        private final List<String> open = new ArrayList<>();

        Writer(String key) throws SQLException {
            this.key = key;
        }

        void insert() throws SQLException {
            String text = key + written++;
            PubsubMessage message = message(text).setOrderingKey(key).build();
            new OutboxTable(connection, BROKER_ID).insert(List.of(new Publish(TOPIC, List.of(message))));
            open.add(text);
        }

        void end(boolean commit) throws SQLException {
            if (commit) {
                connection.commit();
                committed.addAll(open);
            } else {
                connection.rollback();
            }
            open.clear();
        }
    }

    /** One application's relay, and its way to the broker. */
    private final class Instance {
        @SuppressWarnings("unchecked") // The arguments are those that Broker declares.
        private final Broker unreliable =
                Reflection.newProxy(Broker.class, (proxy, method, arguments) -> switch (method.getName()) {
                    case "publish" -> publishWithFaults((List<PubsubMessage>) arguments[1]);
                    case "supports" -> deduplicates;
                    default -> method.invoke(broker, arguments);
                });

        private Connection connection = connect();
        private boolean publishing;
        private boolean disconnected;

        Instance() throws SQLException {}

        void relay() throws SQLException, InterruptedException {
            if (publishing) {
                return;
            }
            try {
                // A new one does not wait after a failure.
                new TopicRelay(unreliable, TOPIC, MemoryBudget.ofProcess().newAccount(MemoryUse.BRIDGES))
                        .relayBatch(new OutboxTable(connection, BROKER_ID));
                connection.commit();
            } catch (SQLException e) {
                if (!disconnected) {
                    throw e;
                }
                connection = connect();
                disconnected = false;
            }
        }

        private CompletableFuture<List<String>> publishWithFaults(List<PubsubMessage> messages) throws Exception {
            assertThat(instances)
                    .as("other holders of the lock")
                    .noneMatch(other -> other.publishing && !other.disconnected);
            if (!faults) {
                return broker.publish(TOPIC, messages);
            }
            publishing = true;
            if (random.nextInt(4) == 0) {
                disconnect();
            }
            for (int steps = random.nextInt(6); steps > 0; steps--) {
                takeStep();
            }
            publishing = false;
            boolean fails = random.nextInt(3) == 0;
            int stored = fails ? random.nextInt(messages.size() + 1) : messages.size();
            List<String> ids = stored == 0 ? List.of() : await(broker.publish(TOPIC, messages.subList(0, stored)));
            return fails
                    ? CompletableFuture.failedFuture(new BrokerException(Code.UNAVAILABLE, "No answer."))
                    : CompletableFuture.completedFuture(ids);
        }

        /** Returns once the server has let go of the lock. */
        private void disconnect() throws SQLException {
            int process = connection.unwrap(PGConnection.class).getBackendPID();
            outside.queryForObject("SELECT pg_terminate_backend(?)", Boolean.class, process);
            eventually(() -> outside.queryForList("SELECT 1 FROM pg_locks WHERE pid = ?", process)
                    .isEmpty());
            disconnected = true;
        }
    }
}
