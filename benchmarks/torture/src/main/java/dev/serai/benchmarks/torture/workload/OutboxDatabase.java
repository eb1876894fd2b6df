package dev.serai.benchmarks.torture.workload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.io.Resources;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.torture.load.LoadMessages;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** The tables of the outbox's case. Each message has a row in {@code orders}, which tells whether it was committed. */
public final class OutboxDatabase {

    /** The trigger runs in the commit, when the outbox's rows have their ids. So rows commit out of that order. */
    private static final String TABLES = """
            CREATE TABLE ordering_keys (name text PRIMARY KEY, changes bigint NOT NULL);
            CREATE TABLE orders (name text PRIMARY KEY, commit_millis int NOT NULL, commit_fails boolean NOT NULL);
            CREATE FUNCTION disturb_commit() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                PERFORM pg_sleep(NEW.commit_millis / 1000.0);
                IF NEW.commit_fails THEN RAISE 'The load fails this commit.'; END IF;
                RETURN NULL;
            END $$;
            CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON orders INITIALLY DEFERRED
                FOR EACH ROW EXECUTE FUNCTION disturb_commit();
            """;

    private final JdbcTemplate jdbc;

    /** Works in the thread's transaction, if it has one. */
    public OutboxDatabase(DataSource dataSource) {
        jdbc = new JdbcTemplate(dataSource);
    }

    /** Creates the tables, the outbox's from the definition that is shipped. */
    public void create() throws IOException {
        jdbc.execute(Resources.toString(Resources.getResource("dev/serai/camel/outbox/postgresql.sql"), UTF_8));
        jdbc.execute(TABLES);
    }

    /** The names of the messages whose transaction was committed. */
    public Set<String> committed() {
        return Set.copyOf(jdbc.queryForList("SELECT name FROM orders", String.class));
    }

    /** Changes the row of each message's key, and so locks it. Sorting keeps two transactions from a deadlock. */
    void lockKeys(List<PubsubMessage> messages) {
        messages.stream()
                .map(PubsubMessage::getOrderingKey)
                .filter(key -> !key.isEmpty())
                .sorted()
                .forEach(key -> jdbc.update(
                        "INSERT INTO ordering_keys AS old VALUES (?, 1)"
                                + " ON CONFLICT (name) DO UPDATE SET changes = old.changes + 1",
                        key));
    }

    void insert(PubsubMessage message, int commitMillis, boolean commitFails) {
        jdbc.update("INSERT INTO orders VALUES (?, ?, ?)", LoadMessages.nameOf(message), commitMillis, commitFails);
    }

    long outboxRows() {
        return requireNonNull(jdbc.queryForObject("SELECT count(*) FROM serai_outbox", Long.class));
    }
}
