package dev.serai.broker.internal.embedded.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.Timeout.ThreadMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Without the check, some of these make RocksDB spin where no interrupt reaches it. */
@Timeout(value = 120, threadMode = ThreadMode.SEPARATE_THREAD)
class RocksLogCheckTest {

    private static final int HEADER = 7;

    /** The third write runs into a second block, and the last into a third. */
    private static final int[] SIZES = {100, 100, 40_000, 100, 100, 30_000};

    @TempDir
    Path directory;

    private final Random random = new Random(1);
    private final List<Integer> starts = new ArrayList<>();
    private Path log;
    private byte[] sound;

    @BeforeEach
    void write() throws IOException {
        try (RocksStore store = new RocksStore(directory, true)) {
            log = file(".log");
            for (int i = 0; i < SIZES.length; i++) {
                starts.add((int) Files.size(log));
                Changes changes = new Changes();
                changes.put(Keys.CHUNK.of(1, i), noise(SIZES[i]));
                store.write(changes, true);
            }
        }
        sound = Files.readAllBytes(log);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 5, 6})
    void refusesAnyFlippedBitInAHeaderAndLeavesTheLogAlone(int writes) throws IOException {
        for (int start : starts.subList(0, writes)) {
            for (int bit = 0; bit < HEADER * Byte.SIZE; bit++) {
                byte[] damaged = Arrays.copyOf(sound, writes < SIZES.length ? starts.get(writes) : sound.length);
                damaged[start + bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
                assertRefused(log, damaged, start);
            }
        }
    }

    @Test
    void refusesAWipedHeaderInTheLastBlock() throws IOException {
        for (int i = 0; i < 200; i++) {
            byte[] damaged = Arrays.copyOf(sound, starts.get(5));
            System.arraycopy(i == 0 ? new byte[HEADER] : noise(HEADER), 0, damaged, starts.get(3), HEADER);
            assertRefused(log, damaged, starts.get(3));
        }
    }

    @Test
    void refusesADamagedLengthInTheManifest() throws IOException {
        Path manifest = file("MANIFEST");
        byte[] damaged = Files.readAllBytes(manifest);
        damaged[5] ^= 0x40;

        assertRefused(manifest, damaged, 0);
    }

    @Test
    void refusesAStoreWhoseLogWasDeleted() throws IOException {
        Files.delete(log);

        assertThatThrownBy(this::recoveredWrites).hasMessageContaining("write-ahead log, store/*.log, is missing");
    }

    @Test
    void takesACutAtAnyByteForATear() throws IOException {
        for (int end = 0; end < sound.length; end += end < 300 || end % 32_768 > 32_700 || end % 32_768 < 60 ? 1 : 53) {
            Files.write(log, Arrays.copyOf(sound, end));

            RocksLogCheck.run(directory);

            int cut = end;
            assertThat(Files.size(log))
                    .isGreaterThanOrEqualTo(starts.stream()
                            .filter(start -> start <= cut)
                            .reduce(0, Math::max)
                            .longValue());
        }
    }

    @Test
    void recoversWhenTheLastSectorsWereNeverWritten() throws IOException {
        Arrays.fill(sound, (starts.get(5) / 512 + 2) * 512, sound.length, (byte) 0);
        Files.write(log, sound);

        assertThat(recoveredWrites()).isEqualTo(5);
    }

    @Test
    void recoversFromNoiseAfterTheLastRecord() throws IOException {
        byte[] torn = Arrays.copyOf(sound, sound.length + 100);
        Arrays.fill(torn, sound.length, torn.length, (byte) 5);
        Files.write(log, torn);

        assertThat(recoveredWrites()).isEqualTo(6);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void refusesWhenAnOlderLogIsMissingOrCutShort(boolean missing) throws IOException {
        try (RocksStore store = new RocksStore(directory, false)) {
            log = file(".log");
            // The chunk fills its memtable, which starts a new log. The state is not flushed, which keeps the old one.
            for (byte[] key : List.of(
                    Keys.STATE.of("kept"), Keys.CHUNK.of(2, 0), Keys.STATE.of("later"), Keys.STATE.of("last"))) {
                Changes changes = new Changes();
                changes.put(key, new byte[Keys.isOfMessages(key) ? 40 << 20 : 1]);
                store.write(changes, true);
            }
        }
        assertThat(file(".log")).isNotEqualTo(log);
        if (missing) {
            Files.delete(log);
        } else {
            Files.write(log, Arrays.copyOf(Files.readAllBytes(log), 10));
        }

        assertThatThrownBy(this::recoveredWrites)
                .isInstanceOf(StoreException.class)
                .hasMessageContaining("WAL");
    }

    private void assertRefused(Path file, byte[] damaged, int record) throws IOException {
        Files.write(file, damaged);

        assertThatThrownBy(this::recoveredWrites)
                .isInstanceOf(StoreException.class)
                .hasMessageContaining(file.getFileName() + " is damaged: the record at byte " + record + " ");
        assertThat(Files.readAllBytes(file)).isEqualTo(damaged);
    }

    private int recoveredWrites() {
        List<byte[]> keys = new ArrayList<>();
        try (RocksStore store = new RocksStore(directory, false)) {
            store.forEach(Keys.CHUNK.of(1), (key, value) -> keys.add(key));
        }
        return keys.size();
    }

    private byte[] noise(int size) {
        byte[] bytes = new byte[size];
        random.nextBytes(bytes);
        return bytes;
    }

    private Path file(String part) throws IOException {
        return MoreFiles.listFiles(directory).stream()
                .filter(file -> file.getFileName().toString().contains(part))
                .max(Path::compareTo)
                .orElseThrow();
    }
}
