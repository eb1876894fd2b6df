package dev.serai.kafka.fetch;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.serai.broker.BrokerException;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.fetch.LogCursor.Request;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.LogRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * One thread and one Kafka consumer that fetch for any number of {@link LogCursor}s. A consumer has one position in each
 * partition, so the cursors of a partition take turns, and those that are at the same position share a page.
 */
final class LogFetcher {

    /** What is fetched of a partition at a time. Kafka sends its first batch whole, even if that is larger. */
    static final int PAGE_BYTES = 512 << 10;

    private static final int RESPONSE_BYTES = 4 * PAGE_BYTES;
    private static final Duration POLL = Duration.ofMillis(250);
    private static final Duration CHECK_END_AFTER = Duration.ofSeconds(1);

    /** Those that are behind go in turns. Of the others the lowest goes, since it may be behind and not know. */
    private static final Comparator<Request> TURNS = comparing((Request request) -> !request.behind())
            .thenComparingLong(request ->
                    request.behind() ? request.servedAtNanos() : request.from().offset());

    /** Where the consumer reads a partition, and since when it has had nothing from there. */
    private record Reading(LogPosition from, long sinceNanos) {}

    private final KafkaCluster cluster;
    private final String role;
    private final Duration maxWait;
    private final Thread thread;
    private final Set<LogCursor> cursors = ConcurrentHashMap.newKeySet();
    private final BoundedDeserializer values = new BoundedDeserializer(3 * RESPONSE_BYTES);
    private final Map<TopicPartition, Reading> readings = new HashMap<>();
    private volatile @Nullable KafkaConsumer<byte[], byte[]> consumer;
    private volatile boolean renewalIsDue;
    private volatile boolean closed;

    /** Kafka may hold a fetch that finds nothing for {@code maxWait}. A cursor that is added meanwhile waits for its end. */
    LogFetcher(KafkaCluster cluster, String role, Duration maxWait) {
        this.cluster = cluster;
        this.role = role;
        this.maxWait = maxWait;
        thread = cluster.newThread(role, this::run);
    }

    void start() {
        thread.start();
    }

    /** Any thread may call this, under any lock. */
    void add(LogCursor cursor) {
        if (cursors.add(cursor)) {
            wake();
        }
    }

    void remove(LogCursor cursor) {
        cursors.remove(cursor);
    }

    /** Has the next fetch go through a new consumer, since Kafka's keeps metrics for every topic that it has ever read. */
    void renew() {
        renewalIsDue = true;
    }

    void close() {
        closed = true;
        wake();
    }

    private void wake() {
        LockSupport.unpark(thread);
        KafkaConsumer<byte[], byte[]> polling = consumer;
        if (polling != null) {
            polling.wakeup();
        }
    }

    private void run() {
        try {
            while (!closed) {
                if (renewalIsDue) {
                    renewalIsDue = false;
                    closeConsumer();
                }
                step();
            }
        } finally {
            closeConsumer();
        }
    }

    private void closeConsumer() {
        KafkaConsumer<byte[], byte[]> own = consumer;
        consumer = null;
        readings.clear();
        if (own != null) {
            own.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    private void step() {
        long now = System.nanoTime();
        Map<TopicPartition, List<Request>> requests = requests(now);
        try {
            seek(requests, now);
            if (requests.isEmpty()) {
                LockSupport.parkNanos(POLL.toNanos());
                return;
            }
            values.reset();
            ConsumerRecords<byte[], byte[]> fetched = consumer().poll(POLL);
            // All positions move first. A page that began before records that no cursor got would show those as
            // deleted.
            Map<TopicPartition, LogPosition> starts = Maps.toMap(fetched.partitions(), this::positionOf);
            fetched.nextOffsets().forEach((partition, next) -> {
                if (starts.containsKey(partition)) {
                    readings.put(partition, new Reading(LogPosition.of(next.offset(), next.leaderEpoch()), now));
                }
            });
            starts.forEach((partition, from) ->
                    offer(partition, requireNonNull(requests.get(partition)), from, fetched.records(partition)));
            requests.forEach((partition, waiting) -> checkEnd(partition, waiting, now));
        } catch (WakeupException e) {
            // There is a new cursor, or it is time to close.
        } catch (RuntimeException e) {
            fail(requests, e);
        }
    }

    private Map<TopicPartition, List<Request>> requests(long now) {
        Map<TopicPartition, List<Request>> requests = new HashMap<>();
        for (Iterator<LogCursor> each = cursors.iterator(); each.hasNext(); ) {
            LogCursor cursor = each.next();
            Request request = cursor.request(this, now);
            if (request != null) {
                requests.computeIfAbsent(cursor.partition, unused -> new ArrayList<>(1))
                        .add(request);
            } else if (!cursor.needs(this, now)) {
                each.remove();
                // It may have added itself just before that.
                if (cursor.needs(this, now)) {
                    add(cursor);
                }
            }
        }
        return requests;
    }

    /** A partition that nobody wants is not merely paused, because the consumer would keep what it had fetched ahead. */
    private void seek(Map<TopicPartition, List<Request>> requests, long now) {
        if (!readings.keySet().equals(requests.keySet())) {
            consumer().assign(requests.keySet());
            readings.keySet().retainAll(requests.keySet());
        }
        requests.forEach((partition, waiting) -> {
            LogPosition from = Collections.min(waiting, TURNS).from();
            Reading reading = readings.get(partition);
            if (reading == null || !reading.from().equals(from)) {
                consumer().seek(partition, from.forSeek());
                readings.put(partition, new Reading(from, now));
            }
        });
    }

    private void offer(
            TopicPartition partition,
            List<Request> waiting,
            LogPosition from,
            List<ConsumerRecord<byte[], byte[]>> fetched) {
        LogPosition next = positionOf(partition);
        List<LogRecord> records = fetched.stream()
                .takeWhile(record -> !BoundedDeserializer.wasSkipped(record.value()))
                .map(record -> LogRecord.decode(waiting.get(0).cursor().topic, record))
                .toList();
        RecordPage page = records.size() == fetched.size()
                ? new RecordPage(from.offset(), next, records)
                : RecordPage.of(from.offset(), records);
        long end = next.offset() + Math.max(0, consumer().currentLag(partition).orElse(0));
        waiting.forEach(request -> request.cursor().offer(from, page, end));
    }

    /** A cursor that is behind may get no record, because they were deleted or lost. It must not keep its turn for ever. */
    private void checkEnd(TopicPartition partition, List<Request> waiting, long now) {
        if (now - readingOf(partition).sinceNanos() < CHECK_END_AFTER.toNanos()
                || !Collections.min(waiting, TURNS).behind()) {
            return;
        }
        LogPosition from = positionOf(partition);
        readings.put(partition, new Reading(from, now));
        if (consumer().currentLag(partition).orElse(1) > 0) {
            return;
        }
        try {
            long end = consumer().position(partition, Duration.ZERO);
            RecordPage gap = new RecordPage(from.offset(), new LogPosition(end, LogPosition.UNKNOWN_EPOCH), List.of());
            for (Request request : waiting) {
                request.cursor().offer(from, gap, end);
                request.cursor().foundNothing(from);
            }
        } catch (TimeoutException e) {
            // The consumer is still looking for its position.
        }
    }

    private void fail(Map<TopicPartition, List<Request>> requests, RuntimeException failure) {
        BrokerException why = KafkaFailures.of(failure);
        for (TopicPartition partition : affectedBy(failure, requests.keySet())) {
            requireNonNull(requests.get(partition))
                    .forEach(request -> request.cursor().fail(why));
        }
        // The consumer may have passed records that no cursor was offered.
        readings.clear();
        if (consumer != null) {
            consumer.unsubscribe();
        }
    }

    /**
     * A denial ends consumers, so it must reach no other topic, even if nobody reads its own any more. Other failures name
     * their partition only in the text. If one names none, it concerns them all.
     */
    private static Set<TopicPartition> affectedBy(RuntimeException failure, Set<TopicPartition> partitions) {
        if (failure instanceof TopicAuthorizationException denial) {
            return Sets.filter(partitions, each -> denial.unauthorizedTopics().contains(each.topic()));
        }
        String text = String.valueOf(failure.getMessage());
        Set<TopicPartition> named = Sets.filter(partitions, each -> text.contains(each.toString()));
        return named.isEmpty() ? partitions : named;
    }

    private LogPosition positionOf(TopicPartition partition) {
        return readingOf(partition).from();
    }

    private Reading readingOf(TopicPartition partition) {
        return requireNonNull(readings.get(partition));
    }

    private KafkaConsumer<byte[], byte[]> consumer() {
        KafkaConsumer<byte[], byte[]> own = consumer;
        if (own == null) {
            own = cluster.newConsumer(
                    role,
                    Map.of(
                            "fetch.max.wait.ms",
                            (int) maxWait.toMillis(),
                            "max.partition.fetch.bytes",
                            PAGE_BYTES,
                            "fetch.max.bytes",
                            RESPONSE_BYTES),
                    values);
            consumer = own;
        }
        return own;
    }
}
