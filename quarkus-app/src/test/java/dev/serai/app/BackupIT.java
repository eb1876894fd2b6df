package dev.serai.app;

import static dev.serai.app.CommandResult.runAgainst;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupIT {

    @TempDir
    Path dir;

    @Test
    void runningOnABackupRestoresItsMoment() throws Exception {
        Files.writeString(dir.resolve("shop.yaml"), "topics: {orders: {subscriptions: {billing: }}}");
        Files.writeString(dir.resolve("lines"), "acked\n注文\n");
        try (SeraiProcess original = new SeraiProcess(dir, "run", "shop.yaml", "--port", "0")) {
            int port = original.awaitPort();
            client(port, "publish", "orders", "--lines", "lines");
            assertThat(runAgainst(port, "pull", "billing", "--ack").assertSuccess())
                    .endsWith("  acked\n");
            assertThat(client(port, "backup", "copy")).contains(dir.toRealPath() + "/copy");
            runAgainst(port, "publish", "orders", "later").assertSuccess();
        }

        try (SeraiProcess restored = new SeraiProcess(dir, "run", "--data", "copy", "--port", "0")) {
            assertThat(client(restored.awaitPort(), "pull", "billing", "--max", "9", "--ack"))
                    .hasLineCount(1)
                    .endsWith("  注文\n");
        }
    }

    /** Runs a command as a process, which has its own working directory, and a locale that knows only ASCII. */
    private String client(int port, String... arguments) throws Exception {
        Map<String, String> environment = Map.of("PUBSUB_EMULATOR_HOST", "127.0.0.1:" + port, "LC_ALL", "C");
        try (SeraiProcess client = new SeraiProcess(dir, environment, arguments)) {
            assertThat(client.awaitExit()).as(client.stderr()).isZero();
            assertThat(client.stderr()).isEmpty();
            return client.stdout();
        }
    }
}
