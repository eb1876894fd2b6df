package dev.serai.broker.internal.log;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/**
 * A logger for lines that can come with every message or every retry. It passes them through a {@link LogSummarizer}.
 * A user who sets the logger to DEBUG gets every line.
 */
@SuppressWarnings("serial") // SLF4J makes its loggers serializable, but nothing here serializes one.
public final class SummarizingLogger extends LegacyAbstractLogger {
    private final Logger target;
    private final Supplier<@Nullable LogSummarizer> summarizer;

    /** While the supplier returns null, every line is written. */
    public SummarizingLogger(Logger target, Supplier<@Nullable LogSummarizer> summarizer) {
        this.target = target;
        this.summarizer = summarizer;
        name = target.getName();
    }

    /** The logger of a class, which sums up once a minute. Each call makes one with counts of its own. */
    public static Logger of(Class<?> owner) {
        return of(owner, new LogSummarizer());
    }

    public static Logger of(Class<?> owner, LogSummarizer summarizer) {
        return new SummarizingLogger(LoggerFactory.getLogger(owner), () -> summarizer);
    }

    @Override
    protected void handleNormalizedLoggingCall(
            Level level,
            @Nullable Marker marker,
            String pattern,
            @Nullable Object @Nullable [] arguments,
            @Nullable Throwable thrown) {
        String text = String.valueOf(MessageFormatter.basicArrayFormat(pattern, arguments));
        LogSummarizer current = target.isDebugEnabled() ? null : summarizer.get();
        LogSummarizer.Line line = current == null
                ? new LogSummarizer.Line(text, thrown)
                // A pattern without arguments may have been put together from anything.
                : current.admit(
                        arguments == null ? level.name() : pattern, text, thrown, summary -> target.atLevel(level)
                                .log(summary));
        if (line != null) {
            target.atLevel(level).setCause(line.thrown()).log(line.text());
        }
    }

    @Override
    protected @Nullable String getFullyQualifiedCallerName() {
        return null;
    }

    @Override
    public boolean isTraceEnabled() {
        return target.isTraceEnabled();
    }

    @Override
    public boolean isDebugEnabled() {
        return target.isDebugEnabled();
    }

    @Override
    public boolean isInfoEnabled() {
        return target.isInfoEnabled();
    }

    @Override
    public boolean isWarnEnabled() {
        return target.isWarnEnabled();
    }

    @Override
    public boolean isErrorEnabled() {
        return target.isErrorEnabled();
    }
}
