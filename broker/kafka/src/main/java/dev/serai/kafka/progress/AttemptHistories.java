package dev.serai.kafka.progress;

import com.google.common.primitives.ImmutableLongArray;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.ProgressWriter;
import dev.serai.broker.internal.rules.DeadLetterRules;
import dev.serai.broker.internal.status.Symptoms;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.kafka.record.HistoryPage;
import dev.serai.kafka.record.HistoryPage.History;
import dev.serai.kafka.record.PartitionProgress;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The attempts and last errors of a partition's messages. It adds up their changes, since progress is stored whole. */
final class AttemptHistories {

    /** Only the oldest failures keep their text. */
    private static final int MAX_ERRORS = 100;

    /** By their first offsets. */
    private final NavigableMap<Long, HistoryPage> pages = new TreeMap<>();

    /** What the pages do not show yet. With no history, the message has left. */
    private final NavigableMap<Long, Optional<History>> changes = new TreeMap<>();

    private final NavigableMap<Long, String> errors = new TreeMap<>();
    private ImmutableLongArray localLeases = ImmutableLongArray.of();
    private long longestDelayMillis;

    AttemptHistories(List<HistoryPage> stored, long longestDelayMillis) {
        this.longestDelayMillis = longestDelayMillis;
        stored.forEach(this::add);
        stored.stream().flatMap(HistoryPage::histories).forEach(history -> {
            if (history.lastError() != null) {
                errors.put(history.offset(), history.lastError());
            }
        });
    }

    void failed(long offset, String reason) {
        if (errors.size() < MAX_ERRORS || offset <= errors.lastKey()) {
            errors.put(offset, DeadLetterRules.errorText(reason));
            if (errors.size() > MAX_ERRORS) {
                long newest = errors.pollLastEntry().getKey();
                // Its page is encoded again, without the text.
                changes.put(newest, find(newest));
            }
        }
    }

    Symptoms.Failing failing(SubscriptionPartition partition, long offset, ClockReading at) {
        Optional<History> history = find(offset);
        return new Symptoms.Failing(
                partition.messageId(offset),
                history.map(each -> each.attempts().failures()).orElse(0),
                errors.get(offset),
                history.map(each -> partition.nextAttempt(each.retryAt(), at)).orElse(null));
    }

    /** See {@link PartitionProgress#longestDelayMillis}. */
    long longestDelayMillis() {
        return longestDelayMillis;
    }

    List<HistoryPage> pages() {
        return List.copyOf(pages.values());
    }

    /** What was in flight in this process, as ranges. */
    ImmutableLongArray localLeases() {
        return localLeases;
    }

    /** Applies a partition's changes. The methods above answer as of the last call of this. */
    void update(SubscriptionPartition partition, ClockReading at) {
        partition.drainChanges(new ProgressWriter() {
            @Override
            public void gaps(long page, long[] ranges) {
                // The whole backlog is exported each time.
            }

            @Override
            public void leases(long[] ranges) {
                localLeases = ImmutableLongArray.copyOf(ranges);
            }

            @Override
            public void attempts(long offset, Attempts attempts, long retryAtMillis, long delayMillis) {
                longestDelayMillis = Math.max(longestDelayMillis, delayMillis);
                changes.put(offset, Optional.of(new History(offset, attempts, at.toWall(retryAtMillis), null)));
            }

            @Override
            public void forget(long offset) {
                changes.put(offset, Optional.empty());
                errors.remove(offset);
            }
        });
        while (!changes.isEmpty()) {
            encodeFirstChangedPage();
        }
        if (pages.isEmpty()) {
            longestDelayMillis = 0;
        }
    }

    private void encodeFirstChangedPage() {
        Long nextPage = pages.higherKey(changes.firstKey());
        Map<Long, Optional<History>> changed = nextPage == null ? changes : changes.headMap(nextPage);
        Stream<History> unchanged = pageOf(changes.firstKey()).filter(each -> !changed.containsKey(each.offset()));
        List<HistoryPage> encoded = HistoryPage.of(Stream.concat(
                        unchanged, changed.values().stream().flatMap(Optional::stream))
                .map(each -> new History(each.offset(), each.attempts(), each.retryAt(), errors.get(each.offset()))));
        Optional.ofNullable(pages.floorKey(changes.firstKey())).ifPresent(pages::remove);
        encoded.forEach(this::add);
        changed.clear();
    }

    private Optional<History> find(long offset) {
        return pageOf(offset).filter(history -> history.offset() == offset).findAny();
    }

    /** The histories of the page to which an offset belongs. */
    private Stream<History> pageOf(long offset) {
        Map.Entry<Long, HistoryPage> page = pages.floorEntry(offset);
        return page == null ? Stream.empty() : page.getValue().histories();
    }

    private void add(HistoryPage page) {
        pages.put(page.firstOffset(), page);
    }
}
