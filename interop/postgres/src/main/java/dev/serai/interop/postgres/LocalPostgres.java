package dev.serai.interop.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * A PostgreSQL server on a free loopback port, with its data in a temporary folder. It needs PostgreSQL's programs, on the
 * {@code PATH} or where Debian puts them.
 */
public final class LocalPostgres implements AutoCloseable {

    private static final String USER = "postgres";
    private static final Path DEBIAN_VERSIONS = Path.of("/usr/lib/postgresql");

    /** PostgreSQL refuses to run as root, so it then runs as the user that its package made. */
    private static final boolean AS_ROOT = System.getProperty("user.name").equals("root");

    private final Path data;
    private final int port;
    private final AtomicInteger databases = new AtomicInteger();
    private boolean running;

    private LocalPostgres(Path data, int port) {
        this.data = data;
        this.port = port;
    }

    /** Starts an empty server, for the caller to close. */
    public static LocalPostgres start() throws IOException {
        Path data = Files.createTempDirectory("serai-postgres-");
        if (AS_ROOT) {
            Files.setOwner(
                    data, data.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(USER));
        }
        LocalPostgres server = new LocalPostgres(data, freePort());
        server.run("initdb", "--username=" + USER, "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync");
        // Without fsync a commit still survives a crash of the server, though not one of the machine.
        Files.writeString(data.resolve("postgresql.conf"), """
                listen_addresses = '127.0.0.1'
                port = %s
                unix_socket_directories = ''
                fsync = off
                """.formatted(server.port), StandardOpenOption.APPEND);
        server.restart();
        return server;
    }

    /** Creates an empty database, and returns its JDBC URL, which names the user too. */
    public String newDatabase() throws SQLException {
        String name = "test" + databases.incrementAndGet();
        try (Connection connection = DriverManager.getConnection(url("postgres"));
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE DATABASE " + name);
        }
        return url(name);
    }

    /** Ends the server without a shutdown, if it runs. What was committed is there again after {@link #restart}. */
    public synchronized void crash() throws IOException {
        if (running) {
            run("pg_ctl", "stop", "--mode=immediate");
            running = false;
        }
    }

    /** Starts the server again on the same port, and waits until it takes connections. */
    public synchronized void restart() throws IOException {
        run("pg_ctl", "start", "--log=" + data.resolve("server.log"));
        running = true;
    }

    @Override
    public void close() throws IOException {
        crash();
        try (Stream<Path> files = Files.walk(data)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }

    private String url(String database) {
        return "jdbc:postgresql://127.0.0.1:" + port + "/" + database + "?user=" + USER;
    }

    private void run(String program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(AS_ROOT ? List.of("/sbin/runuser", "-u", USER, "--") : List.of());
        command.addAll(List.of(locate(program), "--pgdata=" + data));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command)
                .directory(data.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        try {
            if (process.waitFor() != 0) {
                throw new IOException(String.join(" ", command) + " failed: " + output);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for " + program);
        }
    }

    /** Debian keeps the server's programs off the {@code PATH}. */
    private static String locate(String program) throws IOException {
        if (!Files.isDirectory(DEBIAN_VERSIONS)) {
            return program;
        }
        try (Stream<Path> versions = Files.list(DEBIAN_VERSIONS)) {
            return versions.map(version -> version.resolve("bin"))
                    .filter(programs -> Files.exists(programs.resolve("initdb")))
                    .max(Comparator.naturalOrder())
                    .map(programs -> programs.resolve(program).toString())
                    .orElse(program);
        }
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
