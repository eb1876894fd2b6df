package dev.serai.benchmarks.peers;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.serai.benchmarks.Payloads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Measures the disk alone: it appends to a file and syncs it, with no queue. */
final class BareDisk {

    private BareDisk() {}

    /** Messages a second, with this many to each write and {@code fdatasync}. */
    static double rate(Path directory, int batch, double seconds) throws IOException {
        byte[] messages = Payloads.numbered(0, batch * Payloads.SIZE);
        ByteBuffer buffer = ByteBuffer.allocateDirect(messages.length).put(messages);
        try (FileChannel log = FileChannel.open(directory.resolve("bare"), CREATE_NEW, WRITE, DELETE_ON_CLOSE)) {
            long start = System.nanoTime();
            long written = 0;
            do {
                buffer.rewind();
                while (buffer.hasRemaining()) {
                    log.write(buffer);
                }
                log.force(false);
                written += batch;
            } while (System.nanoTime() - start < seconds * 1e9);
            return written * 1e9 / (System.nanoTime() - start);
        }
    }
}
