package dev.serai.kafka.fetch;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.LogRecord;
import dev.serai.kafka.record.TopicEntry;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One reader's position in a partition, from which a {@link LogFetcher} brings it pages. It is thread-safe.
 *
 * <p>A cursor that knows that it is behind the end of the log reserves memory before each fetch. One that waits at the end
 * holds none, since there may be thousands. It reserves when records come, and if the budget refuses, it drops them and
 * is behind.
 */
public final class LogCursor implements AutoCloseable {

    /** Is called on a fetcher's thread, and must not block. */
    public interface Listener {

        /** There is a page to {@link #poll}. */
        void fetched();

        /** Kafka has refused a fetch. The cursor tries again. */
        void failed(BrokerException why);
    }

    /** What a cursor asks of a fetcher at one moment. */
    record Request(LogCursor cursor, LogPosition from, boolean behind, long servedAtNanos) {}

    /** Two pages within this time make a cursor busy, as a backlog does. This long after, the quiet fetcher has it. */
    private static final long QUIET_NANOS = Duration.ofMillis(500).toNanos();

    /** It stays with its own fetcher too, until the other has surely ended the long fetches that began without it. */
    private static final long BUSY_NANOS = Duration.ofMillis(2_500).toNanos();

    /** A partition that has no leader must not keep memory from the others. */
    private static final long UNUSED_RESERVATION_NANOS = Duration.ofSeconds(5).toNanos();

    private static final long RETRY_NANOS = Duration.ofSeconds(1).toNanos();

    /** A page is in memory twice while it is fetched: in Kafka's response, and as records. */
    private static final int COPIES = 2;

    final TopicEntry topic;
    final TopicPartition partition;

    private final FetchAccount account;
    private final LogFetcher fetcher;
    private final @Nullable LogFetcher whenQuiet;
    private final Listener listener;
    private final Queue<ReservedPage> pages = new ArrayDeque<>();
    private LogPosition position;
    private boolean closed;

    /** How much more the reader can take. Any room is enough for one page. */
    private long room;

    /** How far the end of the log was from the position when it was last seen. After a loss it is below zero. */
    private long lag;

    /** The weight to expect of the next record, or zero before any has been seen. */
    private long recordWeight;

    /** For the next page. */
    private Reservation reservation;

    private @Nullable CompletableFuture<?> growth;
    private long growthBytes;
    private long grantedAtNanos;
    private long servedAtNanos = System.nanoTime();
    private long busyAtNanos = servedAtNanos;
    private long retryAtNanos = servedAtNanos;

    /** With no fetcher for quiet times, it is for records that the log has already. It has no room yet. */
    LogCursor(
            TopicEntry topic,
            int partition,
            LogPosition position,
            FetchAccount account,
            LogFetcher fetcher,
            @Nullable LogFetcher whenQuiet,
            Listener listener) {
        this.topic = topic;
        this.partition = topic.partition(partition);
        this.position = position;
        this.account = account;
        this.fetcher = fetcher;
        this.whenQuiet = whenQuiet;
        this.listener = listener;
        reservation = account.newReservation();
        lag = whenQuiet == null ? 1 : 0;
    }

    /** The next page that it has fetched, which the caller must close. */
    public synchronized @Nullable ReservedPage poll() {
        return pages.poll();
    }

    /** Lets it fetch until it has this much waiting to be polled. With zero, it also gives up its place at the budget. */
    public synchronized void setRoom(long bytes) {
        room = bytes - pages.stream().mapToLong(each -> each.page().weight()).sum();
        if (room <= 0) {
            dropReservation();
        } else if (needsFetcher(System.nanoTime())) {
            fetcher.add(this);
        }
    }

    /** Goes back to a position that it has passed, and drops the pages that wait. It has no room then. */
    public synchronized void rewind(LogPosition earlier) {
        lag += position.offset() - earlier.offset();
        position = earlier;
        pages.forEach(each -> each.memory().close());
        pages.clear();
        setRoom(0);
    }

    @Override
    public synchronized void close() {
        closed = true;
        rewind(position);
        if (whenQuiet != null) {
            whenQuiet.remove(this);
        }
    }

    /** Whether a fetcher should keep it. If not, it adds itself again when that changes. */
    synchronized boolean needs(LogFetcher asking, long now) {
        return asking.equals(whenQuiet) ? !closed : needsFetcher(now);
    }

    /** What it wants of this fetcher now, if anything. */
    synchronized @Nullable Request request(LogFetcher asking, long now) {
        boolean ready = !closed
                && now - retryAtNanos >= 0
                && (asking.equals(whenQuiet)
                        ? lag == 0 && now - busyAtNanos >= QUIET_NANOS
                        : needsFetcher(now) && reserve(now));
        return ready ? new Request(this, position, lag != 0, servedAtNanos) : null;
    }

    /** Takes as much of a page as it has memory for, if it is still at the position from which that was fetched. */
    synchronized void offer(LogPosition from, RecordPage page, long logEnd) {
        if (closed) {
            return;
        }
        if (from.equals(position) && !page.isEmpty() && room > 0 && !waitsForMemory()) {
            take(page);
        }
        setLag(logEnd - position.offset());
    }

    /** Kafka has nothing after this position, so other cursors of the partition may go first. */
    synchronized void foundNothing(LogPosition from) {
        if (from.equals(position)) {
            setLag(0);
        }
    }

    synchronized void fail(BrokerException why) {
        retryAtNanos = System.nanoTime() + RETRY_NANOS;
        dropReservation();
        listener.failed(why);
    }

    private void setLag(long next) {
        long now = System.nanoTime();
        if (lag != 0) {
            busyAtNanos = now;
        }
        lag = next;
        if (lag == 0) {
            dropReservation();
        }
        if (needsFetcher(now)) {
            fetcher.add(this);
        }
    }

    private boolean needsFetcher(long now) {
        return !closed
                && room > 0
                && !waitsForMemory()
                && (lag != 0 || whenQuiet == null || now - busyAtNanos < BUSY_NANOS);
    }

    private boolean waitsForMemory() {
        return growth != null && !growth.isDone();
    }

    /** Returns whether it has the memory for what it expects of the next fetch. */
    private boolean reserve(long now) {
        if (growth != null && grantedAtNanos != 0 && now - grantedAtNanos > UNUSED_RESERVATION_NANOS) {
            dropReservation();
        }
        if (growth == null && lag != 0 && recordWeight > 0) {
            growthBytes =
                    COPIES * Math.max(recordWeight, Math.min(LogFetcher.PAGE_BYTES, Math.abs(lag) * recordWeight));
            growth = account.grow(reservation, growthBytes);
            // This takes no lock, because it may run under that of another cursor.
            var unused = growth.thenRun(() -> fetcher.add(this));
        }
        if (growth != null && growth.isDone() && grantedAtNanos == 0) {
            grantedAtNanos = now;
        }
        return !waitsForMemory();
    }

    private void take(RecordPage page) {
        long weight = page.weight();
        long reserved = weight > growthBytes && reservation.tryGrow(weight - growthBytes) ? weight : growthBytes;
        RecordPage taken = page.limit(reserved);
        int count = taken.records().size();
        if (!page.records().isEmpty()) {
            LogRecord next = page.records().get(Math.min(count, page.records().size() - 1));
            recordWeight = Math.max(weight / page.records().size(), LogRecord.weightOf(next));
        }
        if (taken.isEmpty()) {
            dropReservation();
            return;
        }
        reservation.release(reserved - taken.weight());
        pages.add(new ReservedPage(taken, reservation));
        room -= taken.weight();
        position = taken.next();
        startReservation();

        long now = System.nanoTime();
        // After a large page too, which the quiet fetcher's consumer would keep for as long as it reads the partition.
        if (now - servedAtNanos < QUIET_NANOS || weight > LogFetcher.PAGE_BYTES) {
            busyAtNanos = now;
        }
        servedAtNanos = now;
        listener.fetched();
    }

    private void dropReservation() {
        if (growth != null) {
            reservation.close();
            startReservation();
        }
    }

    private void startReservation() {
        reservation = account.newReservation();
        growth = null;
        growthBytes = 0;
        grantedAtNanos = 0;
    }
}
