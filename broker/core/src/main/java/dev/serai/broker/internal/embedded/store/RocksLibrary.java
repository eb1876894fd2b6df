package dev.serai.broker.internal.embedded.store;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.rocksdb.NativeLibraryLoader;
import org.rocksdb.RocksDB;

/**
 * Loads RocksDB's native library. Left to itself, RocksDB unpacks it to a temporary file that it deletes at exit, so
 * every {@code kill -9} would leave a copy behind.
 */
final class RocksLibrary {

    private static boolean loaded;

    private RocksLibrary() {}

    static synchronized void load() {
        if (loaded) {
            return;
        }
        String parent = Objects.requireNonNullElse(
                System.getenv("ROCKSDB_SHAREDLIB_DIR"), System.getProperty("java.io.tmpdir"));
        try {
            Path directory = Files.createTempDirectory(Path.of(parent), "serai-rocksdb");
            try {
                NativeLibraryLoader.getInstance().loadLibrary(directory.toString());
                RocksDB.loadLibrary();
            } finally {
                // Windows refuses to delete a loaded library, which is no reason to fail.
                try (Stream<Path> files = Files.list(directory)) {
                    files.map(Path::toFile).forEach(File::delete);
                }
                directory.toFile().delete();
            }
        } catch (IOException | UnsatisfiedLinkError e) {
            throw new StoreException(
                    "RocksDB's native library does not load from " + parent
                            + " (ROCKSDB_SHAREDLIB_DIR names another directory): " + e,
                    e);
        }
        loaded = true;
    }
}
