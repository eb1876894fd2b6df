package dev.serai.benchmarks.torture.cases;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.io.MoreFiles;
import com.google.common.io.Resources;
import dev.serai.benchmarks.torture.fixture.BrokerProcess;
import dev.serai.benchmarks.torture.fixture.CaseFailure;
import dev.serai.benchmarks.torture.fixture.CaseFixture;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserDefinedFileAttributeView;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Simulates a loss of power. It starts brokers with {@code fsync-shim.c} preloaded, which records how much of each file
 * was synced, and later cuts the files back to that.
 */
final class FsyncShim {

    private static final String SYNCED = "synced";

    private final CaseFixture fixture;
    private final Path library;

    FsyncShim(CaseFixture fixture) throws IOException, InterruptedException {
        this.fixture = fixture;
        library = fixture.folder().resolve("fsync-shim.so");
        Path source = fixture.folder().resolve("fsync-shim.c");
        Files.write(source, Resources.toByteArray(Resources.getResource(FsyncShim.class, "fsync-shim.c")));
        Process gcc = new ProcessBuilder("gcc", "-shared", "-fPIC", "-o", library.toString(), source.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        CaseFailure.check(gcc.waitFor() == 0, "gcc could not build the shim.");
        // What is there already has long been written back.
        for (Path file : files()) {
            markSynced(file, Files.size(file));
        }
    }

    BrokerProcess start() throws IOException {
        return start(Map.of());
    }

    BrokerProcess startToDieAtFsync(int number) throws IOException {
        return start(Map.of("SHIM_DIE_AT", Integer.toString(number)));
    }

    BrokerProcess startWithoutLogFsyncs() throws IOException {
        return start(Map.of("SHIM_SKIP_LOG", "1"));
    }

    private BrokerProcess start(Map<String, String> settings) throws IOException {
        Map<String, String> environment = new HashMap<>(settings);
        environment.put("LD_PRELOAD", library.toString());
        return fixture.start(List.of(), environment);
    }

    /**
     * Removes from each file what the killed broker had not synced, and returns how many bytes that was.
     *
     * @param partly whether some of it, up to any byte, had reached the disk by itself
     */
    long losePower(boolean partly) throws IOException {
        fixture.note("the power fails");
        long lost = 0;
        for (Path file : files()) {
            long size = Files.size(file);
            long synced = Math.min(size, syncedLength(file));
            long kept = partly ? fixture.random().nextLong(synced, size + 1) : synced;
            try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
                open.setLength(kept);
            }
            markSynced(file, kept);
            lost += size - kept;
        }
        return lost;
    }

    private List<Path> files() throws IOException {
        return MoreFiles.listFiles(fixture.data().resolve("store"));
    }

    private static long syncedLength(Path file) throws IOException {
        return attributes(file).list().contains(SYNCED)
                ? Long.parseLong(new String((byte[]) Files.getAttribute(file, "user:" + SYNCED), US_ASCII))
                : 0;
    }

    private static void markSynced(Path file, long length) throws IOException {
        attributes(file).write(SYNCED, US_ASCII.encode(Long.toString(length)));
    }

    private static UserDefinedFileAttributeView attributes(Path file) {
        return Files.getFileAttributeView(file, UserDefinedFileAttributeView.class);
    }
}
