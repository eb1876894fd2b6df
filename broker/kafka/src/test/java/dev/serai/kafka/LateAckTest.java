package dev.serai.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Acks of deliveries that the owner has no lease for. The progress that it started from had read two messages. */
class LateAckTest {

    private static final Slot SLOT = new Slot(1, 0, 0);
    private static final long FORMER_EPOCH = 7;
    private static final long EPOCH = 9;

    private final Partition partition = new Partition(
            SLOT,
            Subscription.getDefaultInstance(),
            Progress.startingWith(new Backlog(0, new OffsetSet(), 2), new LogPosition(2, 0), List.of(), Totals.ZERO),
            new Moment(0, 0),
            Partition.Observer.NOBODY);

    @Test
    void oneCountsUnlessKafkaMayHaveGivenItsOffsetToAnotherMessage() {
        partition.extendTo(new LogPosition(4, 1));

        ack(new Ticket(1, FORMER_EPOCH, 0));
        ack(new Ticket(2, FORMER_EPOCH, 1));
        ack(partition.issue(3, EPOCH));

        assertThat(LongStream.range(0, 4).filter(partition::owes)).containsExactly(0L, 2L);
    }

    private void ack(Ticket ticket) {
        Orders.apply(Order.of(SLOT, Order.Kind.ACK, ticket), partition, 0);
    }
}
