package dev.serai.broker.internal.embedded.store;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.TableProperties;

class RocksDeletionTest {

    private final Random random = new Random(1);

    @TempDir
    Path directory;

    private RocksStore store;

    @BeforeEach
    void create() {
        store = new RocksStore(directory, true);
    }

    @AfterEach
    void close() {
        store.close();
    }

    @Test
    void deletesWhatCameBeforeAndKeepsWhatFollowsEvenWithinOneWrite() {
        Store model = new MemoryStore(Long.MAX_VALUE);
        for (int write = 0; write < 300; write++) {
            Changes changes = new Changes();
            for (int change = random.nextInt(6); change >= 0; change--) {
                long subscription = random.nextInt(3);
                if (random.nextInt(3) == 0) {
                    changes.deleteAll(Keys.LAST_ERROR.of(subscription));
                } else {
                    putErrors(changes, subscription, random.nextInt(random.nextInt(8) == 0 ? 600 : 5), 2);
                }
            }
            store.write(changes, false);
            model.write(changes, false);

            assertThat(errorsIn(store)).as("write %d", write).isEqualTo(errorsIn(model));
        }
    }

    @Test
    void onlyARangeWithManyKeysLeavesARangeTombstone() throws RocksDBException {
        for (int subscription = 0; subscription < 100; subscription++) {
            storeAndDeleteErrors(subscription, subscription == 50 ? 1_000 : subscription % 10, 2);
        }

        // This moves the log into a table file.
        reopen();

        try (RocksDB state = RocksDB.openReadOnly(directory.toString())) {
            assertThat(state.getPropertiesOfAllTables().values())
                    .extracting(TableProperties::getNumRangeDeletions)
                    .containsExactly(1L);
        }
    }

    @ParameterizedTest(name = "after a restart: {0}")
    @ValueSource(booleans = {false, true})
    void theSpaceOfDeletedStateComesBack(boolean restart) {
        Changes errors = new Changes();
        putErrors(errors, 1, 12_000, 1_000);
        store.write(errors, false);
        reopen();
        storeAndDeleteErrors(1, 0, 0);
        if (restart) {
            reopen();
        }
        assertThat(store.usedBytes()).isGreaterThan(12_000_000);

        store.reclaim(0);

        Awaitility.await().atMost(ofSeconds(30)).until(() -> store.usedBytes() < 1_000_000);
    }

    private void reopen() {
        store.close();
        store = new RocksStore(directory, false);
    }

    private void storeAndDeleteErrors(long subscription, int count, int size) {
        Changes errors = new Changes();
        putErrors(errors, subscription, count, size);
        store.write(errors, false);
        Changes deletion = new Changes();
        deletion.deleteAll(Keys.LAST_ERROR.of(subscription));
        store.write(deletion, false);
    }

    private void putErrors(Changes changes, long subscription, int count, int size) {
        int first = random.nextInt(100);
        for (int offset = first; offset < first + count; offset++) {
            byte[] noise = new byte[size];
            random.nextBytes(noise);
            changes.put(Keys.LAST_ERROR.of(subscription, offset), noise);
        }
    }

    private static List<String> errorsIn(Store store) {
        HexFormat hex = HexFormat.of();
        List<String> errors = new ArrayList<>();
        store.forEach(Keys.LAST_ERROR.of(), (key, value) -> errors.add(hex.formatHex(key) + hex.formatHex(value)));
        return errors;
    }
}
