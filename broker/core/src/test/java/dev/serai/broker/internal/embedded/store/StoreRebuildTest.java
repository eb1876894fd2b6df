package dev.serai.broker.internal.embedded.store;

import static java.util.Comparator.comparingLong;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The cases in which a store must not be replaced. */
class StoreRebuildTest {

    private static final byte[] CHUNK = {1, 2, 3};

    @TempDir
    Path data;

    private Path store;

    @BeforeEach
    void write() {
        store = data.resolve("store");
        byte[] noise = new byte[100_000];
        new Random(1).nextBytes(noise);
        Changes changes = new Changes();
        changes.put(Keys.STATE.of("checkpoint"), noise);
        changes.put(Keys.CHUNK.of(1, 0), CHUNK);
        try (RocksStore created = new RocksStore(store, true)) {
            created.write(changes, true);
        }
        // This moves the records into table files.
        new RocksStore(store, false).close();
    }

    @Test
    void damageToAStateRecordIsNotLeftBehind() throws IOException {
        Path table = MoreFiles.listFiles(store).stream()
                .filter(file -> file.toString().endsWith(".sst"))
                .max(comparingLong(file -> file.toFile().length()))
                .orElseThrow();
        byte[] bytes = Files.readAllBytes(table);
        bytes[bytes.length / 2] ^= 1;
        Files.write(table, bytes);

        StoreRebuild.run(store);

        assertThat(MoreFiles.listFiles(data)).containsExactly(store);
        try (RocksStore same = new RocksStore(store, false)) {
            assertThat(same.get(Keys.CHUNK.of(1, 0))).isEqualTo(CHUNK);
            assertThatThrownBy(() -> same.get(Keys.STATE.of("checkpoint"))).hasMessageContaining("checksum");
        }
    }

    @Test
    void aCopyIsDiscardedIfTheStoreWasNeverMovedAway() throws IOException {
        new RocksStore(data.resolve("store.rebuilt"), true).close();

        StoreRebuild.finish(store);

        assertThat(MoreFiles.listFiles(data)).containsExactly(store);
        try (RocksStore same = new RocksStore(store, false)) {
            assertThat(same.get(Keys.CHUNK.of(1, 0))).isEqualTo(CHUNK);
        }
    }
}
