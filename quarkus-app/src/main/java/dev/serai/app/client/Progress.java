package dev.serai.app.client;

import static dev.serai.broker.internal.text.Amounts.count;

import com.google.common.base.Stopwatch;
import java.io.PrintWriter;
import java.time.Duration;

/** Shows how far a long publish is: on a terminal in place, and elsewhere as a line now and then. */
final class Progress implements AutoCloseable {

    private static final Duration REDRAW = Duration.ofMillis(200);
    private static final Duration NEW_LINE = Duration.ofSeconds(5);
    private static final String ERASE_LINE = "\r\033[K";

    private final PrintWriter err;
    private final boolean terminal;
    private final long totalBytes;
    private final Stopwatch stopwatch;
    private Duration shown = Duration.ZERO;

    /** {@code totalBytes} is 0 if it is not known. */
    Progress(PrintWriter err, boolean terminal, long totalBytes, Stopwatch stopwatch) {
        this.err = err;
        this.terminal = terminal;
        this.totalBytes = totalBytes;
        this.stopwatch = stopwatch;
    }

    void show(long messages, long bytes) {
        Duration now = stopwatch.elapsed();
        if (now.minus(shown).compareTo(terminal ? REDRAW : NEW_LINE) < 0) {
            return;
        }
        shown = now;
        String line = (totalBytes > 0 ? Math.min(100, 100 * bytes / totalBytes) + "%, " : "")
                + count(messages, "message") + ", " + Text.number(messages * 1_000 / now.toMillis()) + "/s";
        err.print(terminal ? ERASE_LINE + line : line + "\n");
        err.flush();
    }

    @Override
    public void close() {
        if (terminal && !shown.isZero()) {
            err.print(ERASE_LINE);
            err.flush();
        }
    }
}
