package dev.serai.benchmarks.torture.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A file of {@link Event}s. Any number of threads and processes on one machine may record in it: each call is one
 * unbuffered append, so the kernel puts them in one order, and keeps them when their process is killed.
 */
public final class History implements AutoCloseable {

    /** Each line starts with a line break and ends with this mark, so a line that a kill cut short damages no other. */
    private static final String END = "\t.";

    // Unlike a channel, a stream is not closed by the interruption of one of its users.
    private final FileOutputStream out;

    /** Opens a history to add to, creating it if need be. */
    public History(Path file) throws IOException {
        out = new FileOutputStream(file.toFile(), true);
    }

    /** Visits the events of a history, in order. */
    public static void read(Path file, Consumer<Event> visitor) throws IOException {
        try (Stream<String> lines = Files.lines(file)) {
            lines.filter(line -> line.endsWith(END))
                    .map(line -> Event.parse(line.substring(0, line.length() - END.length())))
                    .forEach(visitor);
        }
    }

    /** Records an event. */
    public void add(Event event) {
        add(List.of(event));
    }

    /** Records events, in order. */
    public void add(List<? extends Event> events) {
        StringBuilder lines = new StringBuilder();
        events.forEach(event -> lines.append('\n').append(event.line()).append(END));
        try {
            out.write(lines.toString().getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() throws IOException {
        out.close();
    }
}
