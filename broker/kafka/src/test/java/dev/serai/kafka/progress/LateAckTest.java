package dev.serai.kafka.progress;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.DeliveryCounters;
import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.broker.spi.LogEntry;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.PartitionProgress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Acks of deliveries that the owner has no lease for. The progress that it started from had read two messages. */
class LateAckTest {

    private static final long FORMER_EPOCH = 7;
    private static final long EPOCH = 9;

    private final KafkaPartition partition = new KafkaPartition(
            new PartitionId(1, 0, 0),
            Subscription.getDefaultInstance(),
            1,
            PartitionProgress.startingWith(
                    new Backlog(0, new OffsetSet(), 2), new LogPosition(2, 0), List.of(), 0, Totals.ZERO),
            EPOCH,
            new DeliveryCounters(),
            new ClockReading(0, 0));

    @Test
    void oneCountsUnlessKafkaMayHaveGivenItsOffsetToAnotherMessage() {
        partition.extendTo(new LogPosition(4, 1));
        SubscriptionPartition leases = partition.leases();
        leases.activate(new KeyedMessages(1), request -> {}, 0);
        List<DeliveryId> own = new ArrayList<>();
        for (LogEntry entry = leases.next(0); entry != null; entry = leases.next(0)) {
            OutstandingMessage message = leases.take(entry, 0);
            leases.leaseToClient(message, entry, 1);
            own.add(message.id());
        }
        leases.handleOverdueLeases(1);

        leases.apply(
                PartitionCommand.of(
                        PartitionCommand.Kind.ACK,
                        List.of(new DeliveryId(1, FORMER_EPOCH, 0), new DeliveryId(2, FORMER_EPOCH, 1), own.get(3))),
                1);

        assertThat(LongStream.range(0, 4).filter(partition::isUnacked)).containsExactly(0L, 2L);
    }
}
