package dev.serai.kafka.fetch;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.TopicEntry;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Reads pages at any offset for one thread, which it blocks. The last page counts against the memory budget until the next
 * read or the close, so a reader never waits for memory while it holds some.
 */
public final class LogReader implements AutoCloseable {

    private static final Duration CHECK_FOR_CLOSE = Duration.ofMillis(100);

    private final LogReaders readers;
    private final FetchAccount account;
    private final Duration timeout;
    private @Nullable ReservedPage last;

    LogReader(LogReaders readers, FetchAccount account, Duration timeout) {
        this.readers = readers;
        this.account = account;
        this.timeout = timeout;
    }

    /** Reads about half a megabyte, or one larger record, from an offset that is below the partition's end. */
    public RecordPage read(TopicEntry topic, int partition, long from) {
        close();
        Answer answer = new Answer();
        long deadline = System.nanoTime() + timeout.toNanos();
        try (LogCursor cursor = readers.readPage(topic, partition, from, account, answer)) {
            while (!readers.isClosed() && System.nanoTime() - deadline < 0) {
                answer.await();
                last = cursor.poll();
                if (last != null && last.page().to() > from) {
                    return last.page();
                }
                // A log that has lost its end can send the consumer back to earlier records.
                close();
                cursor.setRoom(1);
            }
        }
        throw readers.isClosed()
                ? KafkaFailures.closed()
                : new BrokerException(
                        Code.UNAVAILABLE,
                        topic.partition(partition) + " could not be read at offset " + from + " in time.");
    }

    /** Reads one record; empty if Kafka no longer has it. */
    public Optional<LogRecord> find(TopicEntry topic, int partition, long offset) {
        return read(topic, partition, offset).records().stream()
                .findFirst()
                .filter(record -> record.offset() == offset);
    }

    /** Gives back the memory of the last page. */
    @Override
    public void close() {
        if (last != null) {
            last.memory().close();
            last = null;
        }
    }

    private static final class Answer implements LogCursor.Listener {
        private final Semaphore changes = new Semaphore(0);
        private volatile @Nullable BrokerException failure;

        @Override
        public void fetched() {
            changes.release();
        }

        @Override
        public void failed(BrokerException why) {
            failure = why;
            changes.release();
        }

        void await() {
            var unused = Uninterruptibles.tryAcquireUninterruptibly(changes, CHECK_FOR_CLOSE);
            BrokerException why = failure;
            if (why != null) {
                throw why;
            }
        }
    }
}
