package dev.serai.benchmarks;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A temporary directory for one measurement. It is under {@code target}, since an fsync in the system's temporary
 * directory may cost nothing.
 */
public record ScratchDirectory(Path path) implements AutoCloseable {

    public static ScratchDirectory create() throws IOException {
        return new ScratchDirectory(Files.createTempDirectory(Files.createDirectories(Path.of("target")), "data"));
    }

    public String brokerUri() {
        return "file:" + path;
    }

    @Override
    public void close() throws IOException {
        MoreFiles.deleteRecursively(path, RecursiveDeleteOption.ALLOW_INSECURE);
    }
}
