package dev.serai.app.logging;

import com.google.common.base.Throwables;
import dev.serai.app.failure.FailureExit;
import dev.serai.broker.internal.log.LogSummarizer;
import dev.serai.broker.internal.log.LogSummarizer.Line;
import dev.serai.broker.internal.text.Secrets;
import io.quarkus.logging.LoggingFilter;
import java.util.List;
import java.util.Objects;
import java.util.logging.Filter;
import java.util.logging.Formatter;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.jboss.logmanager.ExtLogRecord;
import org.jboss.logmanager.formatters.PatternFormatter;
import org.jspecify.annotations.Nullable;

/**
 * Sees every record on its way to the console, whoever logs it. It passes failures to {@link FailureExit}, sums up the
 * libraries' repeated warnings, and masks secrets. A stack trace is masked too, by becoming part of the message.
 */
@LoggingFilter(name = "console")
public final class ConsoleFilter implements Filter {
    private static final Formatter FORMATTER = new PatternFormatter("%s");

    /** Any other logger is Serai's, which sums up its own lines, or the user's, whose lines are all wanted. */
    private static final List<String> LIBRARIES = List.of(
            "com.google.",
            "com.hivemq.",
            "io.grpc.",
            "io.micrometer.",
            "io.netty.",
            "io.quarkus.",
            "io.smallrye.",
            "io.vertx.",
            "org.apache.",
            "org.jboss.",
            "software.amazon.");

    /** The component sums up what these log, since it can tell whether a route has log settings of its own. */
    private static final String ERROR_HANDLERS = "org.apache.camel.processor.errorhandler.";

    /** Marks a line that tells a count, so that it is not counted in its turn. */
    private static final Object SUMMARY = new Object();

    private final LogSummarizer summarizer = new LogSummarizer();

    @Override
    public boolean isLoggable(LogRecord record) {
        // Quarkus's handlers convert each record to this type before they filter it.
        ExtLogRecord extended = (ExtLogRecord) record;
        String logger = Objects.requireNonNullElse(record.getLoggerName(), "");
        if (record.getThrown() != null) {
            checkFailure(logger, record.getThrown());
        }
        String text = FORMATTER.format(extended);
        // The command says why a start failed in one sentence.
        Line line = text.startsWith("Error starting CamelContext") ? null : summarize(logger, text, extended);
        if (line == null) {
            return false;
        }
        Throwable thrown = line.thrown();
        String trace = thrown == null
                ? ""
                : System.lineSeparator()
                        + Throwables.getStackTraceAsString(thrown).stripTrailing();
        record.setThrown(null);
        extended.setMessage(Secrets.mask(line.text() + trace), ExtLogRecord.FormatStyle.NO_FORMAT);
        extended.setParameters(null);
        return true;
    }

    private static void checkFailure(String logger, Throwable thrown) {
        boolean runsRoutes = logger.startsWith("org.apache.camel.") || logger.startsWith("dev.serai.camel.");
        if (!runsRoutes && (logger.startsWith("dev.serai.") || isLibrary(logger))) {
            FailureExit.caught(logger, thrown);
        } else {
            FailureExit.routeFailed(thrown);
        }
    }

    private @Nullable Line summarize(String logger, String text, ExtLogRecord record) {
        Level level = record.getLevel();
        if (level.intValue() < Level.WARNING.intValue()
                || SUMMARY.equals(record.getMarker())
                || !isLibrary(logger)
                || logger.startsWith(ERROR_HANDLERS)
                || Logger.getLogger(logger).isLoggable(Level.FINE)) {
            return new Line(text, record.getThrown());
        }
        return summarizer.admit(logger, text, record.getThrown(), summary -> {
            ExtLogRecord count =
                    new ExtLogRecord(level, summary, ExtLogRecord.FormatStyle.NO_FORMAT, ConsoleFilter.class.getName());
            count.setMarker(SUMMARY);
            Logger.getLogger(logger).log(count);
        });
    }

    private static boolean isLibrary(String logger) {
        return LIBRARIES.stream().anyMatch(logger::startsWith);
    }
}
