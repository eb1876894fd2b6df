package dev.serai.app.client.publish;

import static dev.serai.broker.internal.text.Amounts.count;

import com.google.common.base.Stopwatch;
import dev.serai.app.client.Formats;
import java.io.PrintWriter;
import java.time.Duration;

/**
 * Shows the progress of a long publish. On a terminal it redraws one line, and elsewhere it adds a line now and then.
 */
final class PublishProgress implements AutoCloseable {

    private static final Duration REDRAW_INTERVAL = Duration.ofMillis(200);
    private static final Duration NEW_LINE_INTERVAL = Duration.ofSeconds(5);
    private static final String ERASE_LINE = "\r\033[K";

    private final PrintWriter err;
    private final boolean terminal;
    private final long totalBytes;
    private final Stopwatch stopwatch;
    private Duration shownAt = Duration.ZERO;

    /** {@code totalBytes} is 0 if it is not known. */
    PublishProgress(PrintWriter err, boolean terminal, long totalBytes, Stopwatch stopwatch) {
        this.err = err;
        this.terminal = terminal;
        this.totalBytes = totalBytes;
        this.stopwatch = stopwatch;
    }

    void show(long messages, long bytes) {
        Duration now = stopwatch.elapsed();
        if (now.minus(shownAt).compareTo(terminal ? REDRAW_INTERVAL : NEW_LINE_INTERVAL) < 0) {
            return;
        }
        shownAt = now;
        String line = (totalBytes > 0 ? Math.min(100, 100 * bytes / totalBytes) + "%, " : "")
                + count(messages, "message") + ", " + Formats.number(messages * 1_000 / now.toMillis()) + "/s";
        err.print(terminal ? ERASE_LINE + line : line + "\n");
        err.flush();
    }

    @Override
    public void close() {
        if (terminal && !shownAt.isZero()) {
            err.print(ERASE_LINE);
            err.flush();
        }
    }
}
