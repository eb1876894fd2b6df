package dev.serai.server.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class WriteQueueTest {

    /** The test's thread is the event loop, and runs one of these after each look at its sockets. */
    private final Queue<Runnable> afterReading = new ArrayDeque<>();

    private final List<String> events = new ArrayList<>();

    @Test
    void theLoopReadsBetweenSlowWritesAndResponsesTakeTurns() {
        WriteQueue.add(afterReading::add, () -> {
            writeSlowly("a1");
            WriteQueue.add(afterReading::add, () -> writeSlowly("a2"));
        });
        WriteQueue.add(afterReading::add, () -> writeSlowly("b"));

        runLoop();

        assertThat(events).containsExactly("read", "a1", "read", "b", "read", "a2");
    }

    @Test
    void aWriteThatThrowsDoesNotStopTheOthers() {
        WriteQueue.add(afterReading::add, () -> {
            throw new IllegalStateException();
        });
        WriteQueue.add(afterReading::add, () -> events.add("b"));

        assertThatIllegalStateException().isThrownBy(this::runLoop);
        runLoop();

        assertThat(events).containsExactly("read", "read", "b");
    }

    private void runLoop() {
        while (!afterReading.isEmpty()) {
            events.add("read");
            afterReading.remove().run();
        }
    }

    private void writeSlowly(String part) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < WriteQueue.SLICE_NANOS) {
            Thread.onSpinWait();
        }
        events.add(part);
    }
}
