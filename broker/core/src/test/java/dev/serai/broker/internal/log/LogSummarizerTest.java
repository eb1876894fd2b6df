package dev.serai.broker.internal.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("Anything that stops tells the counts of the whole process")
class LogSummarizerTest {
    private static final String TRACE = " [trace]";

    private final Queue<Runnable> timers = new ArrayDeque<>();
    private final List<String> written = new ArrayList<>();
    private long nanos;
    private final LogSummarizer summarizer = new LogSummarizer(timers::add, new Ticker() {
        @Override
        public long read() {
            return nanos;
        }
    });

    @Test
    void countsFailuresThatDifferOnlyByIdsAndTellsTheCountAfterTheyStop() {
        Random random = new Random(1);
        for (int i = 0; i < 1_000; i++) {
            fail("order " + i + " of " + new UUID(random.nextLong(), random.nextLong()));
        }
        assertThat(written).singleElement().asString().endsWith(TRACE);

        endInterval();
        endInterval();

        assertThat(written).hasSize(2);
        assertThat(written.get(1))
                .startsWith("Left out 999 more line(s) like this: It failed. java.io.IOException: order 999 of ");
        assertThat(timers).isEmpty();
    }

    @Test
    void aFailureThatGoesOnCostsOneLineInEachInterval() {
        for (int interval = 0; interval < 3; interval++) {
            for (int i = 0; i < 5; i++) {
                fail("refused");
            }
            endInterval();
        }

        assertThat(written)
                .map(line -> line.substring(0, 10))
                .containsExactly("It failed.", "Left out 4", "Left out 5", "Left out 5");
    }

    @Test
    void showsANewKindAtOnceButEachStackTraceOnlyOnce() {
        for (String reason : List.of("refused", "refused", "reset")) {
            fail(reason);
        }
        log("It failed.", new IOException("refused"));

        assertThat(written)
                .containsExactly(
                        "It failed." + TRACE,
                        "It failed. java.io.IOException: reset (its stack trace was logged before)",
                        "It failed." + TRACE);
    }

    @Test
    void aFailureThatReturnsIsShownAtOnceAndWithItsTraceOnlyAfterAnHour() {
        for (long quiet : List.of(0L, LogSummarizer.TRACE_MEMORY.toNanos() - 1, LogSummarizer.TRACE_MEMORY.toNanos())) {
            nanos += quiet;
            fail("refused");
            endInterval();
        }

        assertThat(written).map(line -> line.endsWith(TRACE)).containsExactly(true, false, true);
    }

    @Test
    void textThatNeverRepeatsIsBoundedAndHidesNoOtherFailure() {
        for (int i = 1; i <= 500; i++) {
            fail("no customer " + "x".repeat(i));
        }
        log("Something else.", new IllegalStateException());
        endInterval();

        assertThat(written).hasSize(LogSummarizer.MAX_KINDS_PER_ORIGIN + 3).contains("Something else." + TRACE);
        assertThat(written).last().asString().startsWith("Left out 489 more");
    }

    @Test
    void remembersOnlySoManyKinds() {
        for (int i = 0; i < 1_000; i++) {
            if (summarizer.admit("logger " + i, "A warning.", null, written::add) != null) {
                written.add("shown");
            }
        }
        endInterval();

        assertThat(written)
                .hasSize(LogSummarizer.MAX_KINDS + 2)
                .last()
                .asString()
                .startsWith("Left out 799 more");
    }

    @Test
    void aStopTellsTheCountOnceAsAShortLineWithoutSecrets() {
        for (int i = 0; i < 2; i++) {
            fail("password=hunter2 " + "y".repeat(1 << 20) + "\nand more");
        }

        LogSummarizer.flushAll();
        assertThat(written).hasSize(2);
        endInterval();

        assertThat(written).hasSize(2);
        assertThat(written.get(1)).contains("password=***").hasSizeLessThan(1_100);
    }

    @Test
    void manySummarizersShareOneThread() throws InterruptedException {
        BlockingQueue<String> threads = new LinkedBlockingQueue<>();
        for (int i = 0; i < 20; i++) {
            LogSummarizer real = new LogSummarizer(Duration.ofMillis(100));
            // A line that comes after its interval has ended is not a repeat.
            while (real.admit(
                            "test",
                            "A warning.",
                            null,
                            summary -> threads.add(Thread.currentThread().getName()))
                    != null) {
                Thread.onSpinWait();
            }
        }

        for (int i = 0; i < 20; i++) {
            assertThat(threads.take()).isEqualTo("serai-log");
        }
    }

    @Test
    void aSecretThatALongLineCutsInTwoIsNotShown() {
        for (int tokenLength = 1_900; tokenLength < 2_000; tokenLength++) {
            fail("token=" + "t".repeat(tokenLength) + " for https://ann:hunter2hunter2@example.com");
            LogSummarizer.flushAll();
        }

        assertThat(written).hasSizeGreaterThan(90).noneMatch(line -> line.contains("hunter2"));
    }

    private void fail(String reason) {
        log("It failed.", new IOException(reason));
    }

    private void log(String text, Throwable thrown) {
        LogSummarizer.Line line = summarizer.admit("test", text, thrown, written::add);
        if (line != null) {
            written.add(line.text() + (line.thrown() == null ? "" : TRACE));
        }
    }

    private void endInterval() {
        timers.remove().run();
    }
}
