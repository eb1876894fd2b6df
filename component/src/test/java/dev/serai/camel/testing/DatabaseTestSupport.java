package dev.serai.camel.testing;

import com.zaxxer.hikari.HikariDataSource;
import dev.serai.interop.postgres.LocalPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;

/** Gives each test a database of its own on a real PostgreSQL, with the tables {@code orders} and {@code serai_outbox}. */
@Tag("interop")
public abstract class DatabaseTestSupport extends TransactionTestSupport {

    public String url;

    /** Works outside any transaction of the test. */
    public JdbcTemplate outside;

    /** Closed after the Camel context has stopped. */
    public final Deque<AutoCloseable> resources = new ArrayDeque<>();

    @RegisterExtension
    final Database database = new Database();

    final class Database implements BeforeEachCallback, AfterEachCallback {
        @Override
        public void beforeEach(ExtensionContext context) throws SQLException {
            useNewDatabase(context.getRoot()
                    .getStore(ExtensionContext.Namespace.GLOBAL)
                    .computeIfAbsent(LocalPostgres.class, unused -> startPostgres(), LocalPostgres.class));
        }

        @Override
        public void afterEach(ExtensionContext context) throws Exception {
            while (!resources.isEmpty()) {
                resources.pop().close();
            }
        }
    }

    public static LocalPostgres startPostgres() {
        try {
            return LocalPostgres.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public final void useNewDatabase(LocalPostgres server) throws SQLException {
        url = server.newDatabase();
        outside = new JdbcTemplate(new DriverManagerDataSource(url));
        outside.execute("CREATE TABLE orders (id text PRIMARY KEY, version int NOT NULL DEFAULT 0)");
        createOutboxTable();
    }

    public final void createOutboxTable() {
        new ResourceDatabasePopulator(new ClassPathResource("dev/serai/camel/outbox/postgresql.sql"))
                .execute(outside.getDataSource());
    }

    public final HikariDataSource newPool() {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMinimumIdle(0);
        pool.setConnectionTimeout(2000);
        resources.push(pool);
        return pool;
    }

    public static void insertOrder(DataSource dataSource, String id) {
        new JdbcTemplate(dataSource).update("INSERT INTO orders (id) VALUES (?)", id);
    }

    public final List<String> orders() {
        return outside.queryForList("SELECT id FROM orders ORDER BY id", String.class);
    }

    public final int outboxRows() {
        return outside.queryForObject("SELECT count(*) FROM serai_outbox", Integer.class);
    }
}
