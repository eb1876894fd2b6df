package dev.serai.interop.quarkus;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.interop.postgres.LocalPostgres;
import io.quarkus.test.common.QuarkusTestResourceLifecycleManager;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;

/** Starts PostgreSQL with the application's tables, before Quarkus starts. */
public class Database implements QuarkusTestResourceLifecycleManager {

    private LocalPostgres server;

    @Override
    public Map<String, String> start() {
        try (InputStream outbox = getClass().getResourceAsStream("/dev/serai/camel/outbox/postgresql.sql")) {
            server = LocalPostgres.start();
            String url = server.newDatabase();
            try (Connection connection = DriverManager.getConnection(url);
                    Statement statement = connection.createStatement()) {
                statement.execute(new String(outbox.readAllBytes(), UTF_8));
                statement.execute(
                        "CREATE TABLE purchase (id text PRIMARY KEY, receipt text UNIQUE DEFERRABLE INITIALLY DEFERRED)");
            }
            return Map.of("quarkus.datasource.jdbc.url", url);
        } catch (IOException | SQLException e) {
            throw new IllegalStateException("PostgreSQL did not start", e);
        }
    }

    @Override
    public void stop() {
        try {
            server.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
