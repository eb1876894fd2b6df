package dev.serai.broker.internal.log;

import com.google.common.base.Ascii;
import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.serai.broker.internal.text.Secrets;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which lines of a log are written. The first line of a kind is written at once. Its repeats are counted, and
 * one line in each interval tells the count. A stack trace is written once. It is thread-safe.
 *
 * <p>Two lines are of one kind if they have the same source, their exceptions were thrown at the same place, and their
 * texts differ only in words that contain a digit, as ids and numbers do.
 */
public final class LogSummarizer {
    /** What to write. */
    public record Line(String text, @Nullable Throwable thrown) {}

    /** Text that varies in other ways, such as a customer's name, would otherwise make each line a new kind. */
    static final int MAX_KINDS_PER_ORIGIN = 10;

    static final int MAX_KINDS = 200;

    /** A failure that returns after this long gets its stack trace again, since the first may be rotated away. */
    static final Duration TRACE_MEMORY = Duration.ofHours(1);

    private static final int MAX_TRACES = 1_000;
    private static final int MAX_CAUSES = 20;
    private static final int FRAMES_COMPARED = 5;
    private static final int MAX_TEXT_KEPT = 2_000;

    /** A text is masked before it is cut to this length. */
    private static final int MAX_TEXT_SHOWN = 1_000;

    /** The JDK's default may be full of the application's work, and on two cores it starts a thread for each task. */
    private static final Executor WRITER = new ThreadPoolExecutor(
            0,
            1,
            1,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            new ThreadFactoryBuilder()
                    .setNameFormat("serai-log")
                    .setDaemon(true)
                    .build());

    /** Those whose interval is running. */
    private static final Set<LogSummarizer> ACTIVE = ConcurrentHashMap.newKeySet();

    /** Where a line comes from: its source, and the classes and the place of its exception. */
    private record Origin(String source, List<String> trace) {}

    private record Kind(Origin origin, String text) {
        static final Kind ALL_OTHERS = new Kind(new Origin("", List.of()), "");
    }

    private record Repeats(long count, String last, Consumer<String> summaries) {
        static final Repeats NONE = new Repeats(0, "", summary -> {});

        void tell() {
            summaries.accept("Left out " + count + " more line(s) like this: " + shown(last));
        }
    }

    private final Executor afterInterval;
    private final Cache<Origin, Boolean> traced;
    private final Map<Kind, Repeats> recent = new LinkedHashMap<>();

    /** Sums up once a minute. */
    public LogSummarizer() {
        this(Duration.ofMinutes(1));
    }

    public LogSummarizer(Duration interval) {
        this(
                CompletableFuture.delayedExecutor(interval.toMillis(), TimeUnit.MILLISECONDS, WRITER),
                Ticker.systemTicker());
    }

    LogSummarizer(Executor afterInterval, Ticker ticker) {
        this.afterInterval = afterInterval;
        traced = CacheBuilder.newBuilder()
                .concurrencyLevel(1)
                .maximumSize(MAX_TRACES)
                .expireAfterAccess(TRACE_MEMORY)
                .ticker(ticker)
                .build();
    }

    /** Tells every count that is owed in this process, since a stop does not wait for the intervals to end. */
    public static void flushAll() {
        ACTIVE.forEach(summarizer -> summarizer.takeCounts().forEach(Repeats::tell));
    }

    /**
     * Returns what to write for a line, or null if it is only counted.
     *
     * @param source who logs it, such as the logger's name
     * @param summaries writes the line that tells a count, later and on another thread
     */
    public @Nullable Line admit(String source, String text, @Nullable Throwable thrown, Consumer<String> summaries) {
        // The limit ends a chain of causes that loops.
        List<Throwable> chain = Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .toList();
        Throwable root = Iterables.getLast(chain, null);
        Origin origin = new Origin(source, root == null ? List.of() : traceOf(chain, root));
        String brief = brief(text, root);
        if (isRepeat(new Kind(origin, withoutNumbers(brief)), brief, summaries)) {
            // Keeps the trace in memory for as long as the failure lasts.
            var unused = traced.getIfPresent(origin);
            return null;
        }
        return thrown == null || traced.asMap().put(origin, true) == null
                ? new Line(text, thrown)
                : new Line(shown(brief) + " (its stack trace was logged before)", null);
    }

    private synchronized boolean isRepeat(Kind kind, String brief, Consumer<String> summaries) {
        if (!ACTIVE.contains(this)) {
            afterInterval.execute(this::endInterval);
            ACTIVE.add(this);
        }
        Kind counted = recent.containsKey(kind) ? kind : withinLimits(kind);
        Repeats before = recent.putIfAbsent(counted, Repeats.NONE);
        if (before != null) {
            recent.put(counted, new Repeats(before.count() + 1, brief, summaries));
        }
        return before != null;
    }

    /** The new kind itself, or one that stands for all that there is no room for. */
    private Kind withinLimits(Kind kind) {
        if (recent.size() >= MAX_KINDS) {
            return Kind.ALL_OTHERS;
        }
        long siblings = recent.keySet().stream()
                .filter(known -> known.origin().equals(kind.origin()))
                .count();
        return siblings < MAX_KINDS_PER_ORIGIN ? kind : new Kind(kind.origin(), "");
    }

    private void endInterval() {
        List<Repeats> owed;
        synchronized (this) {
            ACTIVE.remove(this);
            recent.values().removeIf(repeats -> repeats.count() == 0);
            owed = takeCounts();
            if (!recent.isEmpty()) {
                afterInterval.execute(this::endInterval);
                ACTIVE.add(this);
            }
        }
        owed.forEach(Repeats::tell);
    }

    private synchronized List<Repeats> takeCounts() {
        List<Repeats> owed =
                recent.values().stream().filter(repeats -> repeats.count() > 0).toList();
        recent.replaceAll((kind, repeats) -> Repeats.NONE);
        return owed;
    }

    /** The JDK's frames are left out: they do not tell two places apart, and reflection changes them as it warms up. */
    private static List<String> traceOf(List<Throwable> chain, Throwable root) {
        Stream<String> frames = Arrays.stream(root.getStackTrace())
                .filter(frame -> !frame.getClassName().startsWith("java.")
                        && !frame.getClassName().startsWith("jdk."))
                .limit(FRAMES_COMPARED)
                .map(frame -> frame.getClassName() + ":" + frame.getLineNumber());
        return Stream.concat(chain.stream().map(link -> link.getClass().getName()), frames)
                .toList();
    }

    /** The first line of the text, with the root cause if it does not name that. */
    private static String brief(String text, @Nullable Throwable root) {
        String brief = firstLine(text);
        String cause = root == null ? "" : firstLine(root.toString());
        return brief.contains(cause) ? brief : firstLine(brief + " " + cause);
    }

    /** A long line is cut between words, since half of a secret would not be recognized and masked. */
    private static String firstLine(String text) {
        String start = text.substring(0, Math.min(text.length(), MAX_TEXT_KEPT + 1));
        String line = start.lines().findFirst().orElse("");
        return line.length() > MAX_TEXT_KEPT ? line.substring(0, Math.max(0, line.lastIndexOf(' '))) : line;
    }

    private static String shown(String brief) {
        return Ascii.truncate(Secrets.mask(brief), MAX_TEXT_SHOWN, "...");
    }

    /** A dash is part of a word, since a group of a UUID may have no digit. */
    private static String withoutNumbers(String text) {
        StringBuilder kept = new StringBuilder();
        int wordStart = 0;
        boolean hasDigit = false;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (!Character.isLetterOrDigit(c) && c != '-') {
                wordStart = kept.append(c).length();
                hasDigit = false;
            } else if (hasDigit || Character.isDigit(c)) {
                kept.setLength(wordStart);
                hasDigit = true;
            } else {
                kept.append(c);
            }
        }
        return kept.toString();
    }
}
