package dev.serai.kafka.progress;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.DeliveryCounters;
import dev.serai.broker.internal.delivery.partition.Outcome;
import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.broker.spi.LogEntry;
import dev.serai.kafka.record.HistoryPage;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.PartitionProgress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AttemptHistoriesTest {

    private static final int MESSAGES = 2_000;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void thePagesHaveEveryFailingMessageInOrderAndTheErrorsOfAHundredAtMost(long seed) {
        Random random = new Random(seed);
        Map<Long, Integer> failures = new TreeMap<>();
        PartitionProgress stored = PartitionProgress.startingWith(
                new Backlog(0, new OffsetSet(), MESSAGES), new LogPosition(MESSAGES, 0), List.of(), 0, Totals.ZERO);
        KafkaPartition partition = load(stored, 0);

        for (long now = 0; now < 60_000; now += 1_000) {
            for (long offset : takeSome(partition, random, now)) {
                OutstandingMessage message = partition.leases().outstandingAt(offset);
                if (random.nextInt(4) == 0) {
                    failures.remove(offset);
                    partition.leases().settle(message, Outcome.ACK, now);
                } else {
                    failures.merge(offset, 1, Integer::sum);
                    partition.leases().settle(message, Outcome.nack("no", now), now);
                }
            }
            stored = PartitionProgress.decode(partition
                    .progress(new ClockReading(now, now), true, PartitionProgress.Hints.EMPTY)
                    .encode());

            List<HistoryPage.History> histories =
                    stored.histories().stream().flatMap(HistoryPage::histories).toList();
            assertThat(histories.stream()
                            .map(each ->
                                    Map.entry(each.offset(), each.attempts().failures()))
                            .toList())
                    .isEqualTo(List.copyOf(failures.entrySet()));
            assertThat(histories).filteredOn(each -> each.lastError() != null).hasSizeLessThanOrEqualTo(100);
            if (random.nextInt(5) == 0) {
                partition = load(stored, now);
            }
        }
    }

    private static KafkaPartition load(PartitionProgress stored, long now) {
        KafkaPartition partition = new KafkaPartition(
                new PartitionId(1, 0, 0),
                Subscription.getDefaultInstance(),
                1,
                stored,
                now,
                new DeliveryCounters(),
                new ClockReading(now, now));
        partition.leases().activate(new KeyedMessages(1), request -> {}, now);
        return partition;
    }

    /** In a random order. */
    private static List<Long> takeSome(KafkaPartition partition, Random random, long now) {
        List<Long> taken = new ArrayList<>();
        for (int left = random.nextInt(400); left > 0; left--) {
            LogEntry entry = partition.leases().next(now);
            if (entry != null && partition.leases().take(entry, now) != null) {
                taken.add(entry.offset());
            }
        }
        Collections.shuffle(taken, random);
        return taken;
    }
}
