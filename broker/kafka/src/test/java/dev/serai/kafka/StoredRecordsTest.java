package dev.serai.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import java.util.List;
import org.junit.jupiter.api.Test;

/** These bytes are in users' clusters, so every version must read them. Add samples, and change none. */
class StoredRecordsTest {

    @Test
    void aProgress() {
        assertThat(Progress.decode(ByteString.fromHex(
                        "020e020628060a3204080a02060402d08c01020377687902060402807d02026e6f020406080202060c08b06d")))
                .isEqualTo(new Progress(
                        7,
                        true,
                        ImmutableLongArray.of(20, 3, 5),
                        new LogPosition(25, LogPosition.UNKNOWN_EPOCH),
                        ImmutableLongArray.of(4, 5),
                        List.of(new Progress.Away(new Ticket(3, 2, 1), 9_000, "why")),
                        List.of(new Progress.History(3, new Attempts(2, 1), 8_000, "no")),
                        new Totals(1, 2, 3, 4),
                        new Progress.Hints(new FailureSummary.BlockedKeys(1, 3, 6), 4, 7_000),
                        List.of()));
    }

    @Test
    void anOrder() {
        Slot slot = new Slot(2, 0, 1);

        assertThat(Order.decode(slot, ByteString.fromHex("020206455854454e4402060402904e0200")))
                .isEqualTo(new Order(slot, Order.Kind.EXTEND, List.of(new Ticket(3, 2, 1)), 5_000, ""));
    }

    @Test
    void aTopic() {
        assertThat(TopicEntry.decode(ByteString.fromHex("020202036c6f6710030a01740002")))
                .isEqualTo(new TopicEntry(
                        1, "log", 8, Topic.newBuilder().setName("t").build(), false, true, List.of()));
    }

    @Test
    void aSubscription() {
        assertThat(SubscriptionEntry.decode(ByteString.fromHex("02030a0173040206020802057374617274")))
                .returns(2L, SubscriptionEntry::id)
                .returns(1L, SubscriptionEntry::topicId)
                .returns("s", SubscriptionEntry::name)
                .returns(3L, SubscriptionEntry::generation)
                .returns(ImmutableLongArray.of(4), SubscriptionEntry::firstOffsets)
                .returns(List.of(ByteString.copyFromUtf8("start")), SubscriptionEntry::starts)
                .returns(RedriveSelection.NO_SEEK, SubscriptionEntry::redriven);
    }

    @Test
    void aSnapshot() {
        assertThat(SnapshotEntry.decode(ByteString.fromHex("020602030a016e020628060a")))
                .isEqualTo(new SnapshotEntry(
                        3,
                        1,
                        Snapshot.newBuilder().setName("n").build(),
                        List.of(ImmutableLongArray.of(20, 3, 5)),
                        List.of(new LogPosition(20, LogPosition.UNKNOWN_EPOCH)),
                        LogRecord.EVERYONE,
                        RedriveSelection.NO_SEEK));
    }

    @Test
    void aProgressAndAnOrderWithLeaderEpochs() {
        assertThat(Progress.decode(ByteString.fromHex("020102022828000000000000000001000006"))
                        .end())
                .isEqualTo(new LogPosition(20, 3));
        assertThat(Order.decode(new Slot(2, 0, 1), ByteString.fromHex("0202064558504952450028020006")))
                .isEqualTo(Order.expiring(new Slot(2, 0, 1), new LogPosition(20, 3)));
    }

    @Test
    void aTopicWithRedrivenRecords() {
        assertThat(TopicEntry.decode(ByteString.fromHex("020202036c6f6702030a0174000202020a04"))
                        .redrivenIn(0))
                .isEqualTo(ImmutableRangeSet.of(Range.closedOpen(5L, 7L)));
    }

    @Test
    void aSnapshotWithItsSubscription() {
        assertThat(SnapshotEntry.decode(ByteString.fromHex("020602030a016e020628060a02320604020802280602020a04")))
                .returns(List.of(new LogPosition(25, 3)), SnapshotEntry::ends)
                .returns(2L, SnapshotEntry::source)
                .returns(
                        new RedriveSelection(
                                ImmutableLongArray.of(4),
                                List.of(new LogPosition(20, 3)),
                                List.of(ImmutableRangeSet.of(Range.closedOpen(5L, 7L)))),
                        SnapshotEntry::redriven);
    }

    @Test
    void aNewerFormatIsRefused() {
        assertThatThrownBy(() -> Progress.decode(ByteString.fromHex("04"))).hasMessageContaining("a newer Serai");
    }
}
