package dev.serai.kafka.record;

import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.primitives.ImmutableLongArray;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.ClientLease;
import dev.serai.broker.internal.delivery.partition.Outcome;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.delivery.state.FailureSummary;
import dev.serai.broker.internal.outage.OutageReport;
import dev.serai.broker.spi.ProgressStore;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** These bytes are in users' clusters, so every version must read them. Add samples, and change none. */
class StoredRecordsTest {

    @Test
    void aProgress() {
        assertThat(PartitionProgress.decode(ByteString.fromHex(
                        "020e020628060a3204080a02060402d08c01020377687902060402807d02026e6f020406080202060c08b06d")))
                .isEqualTo(new PartitionProgress(
                        7,
                        true,
                        ImmutableLongArray.of(20, 3, 5),
                        new LogPosition(25, LogPosition.UNKNOWN_EPOCH),
                        ImmutableLongArray.of(4, 5),
                        List.of(new ClientLease(
                                new DeliveryId(3, 2, 1), NO_KEY, ProgressStore.UNKNOWN_SIZE, 9_000, "why", List.of())),
                        HistoryPage.of(Stream.of(new HistoryPage.History(3, new Attempts(2, 1), 8_000, "no"))),
                        0,
                        new Totals(1, 2, 3, 4, 0),
                        new PartitionProgress.Hints(new FailureSummary.BlockedKeys(1, 3, 6), 4, 7_000)));
    }

    /** 0.1.0 kept them in no order. They are written in its form, so that it can read them too. */
    @Test
    void aProgressWithSeveralFailingMessages() {
        String start = "0201020228280000" + "04";
        String second = "0a0200807d00";
        String first = "060402807d02026e6f";
        String end = "00000000000100";

        PartitionProgress progress = PartitionProgress.decode(ByteString.fromHex(start + second + first + end));

        assertThat(progress.histories().stream().flatMap(HistoryPage::histories))
                .containsExactly(
                        new HistoryPage.History(3, new Attempts(2, 1), 8_000, "no"),
                        new HistoryPage.History(5, new Attempts(1, 0), 8_000, null));
        assertThat(progress.encode().startsWith(ByteString.fromHex(start + first + second + end)))
                .isTrue();
    }

    @Test
    void aCommand() {
        PartitionId partition = new PartitionId(2, 0, 1);

        assertThat(PostedCommand.decode(partition, ByteString.fromHex("020206455854454e4402060402904e0200")))
                .isEqualTo(new PostedCommand(
                        partition,
                        new PartitionCommand(
                                PartitionCommand.Kind.EXTEND, List.of(new DeliveryId(3, 2, 1)), 5_000, "")));
    }

    @ParameterizedTest
    @CsvSource({
        "ACK, ACK",
        "RELEASE, RELEASE",
        "NACK, NACK",
        "GIVE_UP, DEAD_LETTER",
        "MOVED, DEAD_LETTER_STORED",
        "UNMOVED, DEAD_LETTER_FAILED",
        "SET_ASIDE, DEAD_LETTERED_BY_OPERATOR",
        "DROP, REMOVE",
        "REDRIVEN, COUNT_REDRIVEN"
    })
    void theOtherKindsOfCommand(String stored, PartitionCommand.Kind kind) {
        ByteString record =
                new RecordFormat.Out().text(stored).number(0).number(7).text("").done();

        assertThat(PostedCommand.decode(new PartitionId(2, 0, 1), record).command())
                .isEqualTo(PartitionCommand.of(kind, 7));
    }

    @Test
    void aProgressWithARun() {
        ByteString record = ByteString.fromHex(
                "02010202060c000206040264000000000000000100020611040804046602044e41434b02026e6f0a04066800020000");

        PartitionProgress progress = PartitionProgress.decode(record);

        assertThat(progress.clientLeases())
                .containsExactly(new ClientLease(
                        new DeliveryId(3, 2, 1),
                        -9,
                        ProgressStore.UNKNOWN_SIZE,
                        50,
                        null,
                        List.of(
                                new ClientLease.Waiting(new DeliveryId(4, 2, 2), 51, Outcome.nack("no", 0)),
                                new ClientLease.Waiting(new DeliveryId(5, 2, 3), 52, null))));
        assertThat(progress.encode()).isEqualTo(record);
    }

    @Test
    void aNodesConsumers() {
        ByteString record = ByteString.fromHex("020204060200080a0c0e10");

        assertThat(NodeConsumers.decode(record).bySubscription())
                .isEqualTo(Map.of(2L, new ConsumerSummary(3, true, false, false, 4, 5, 6, 7, 8, null)));
        assertThat(NodeConsumers.decode(record).encode()).isEqualTo(record);
    }

    @Test
    void aNodesConsumersThatWaitForMemory() {
        ByteString record = ByteString.fromHex("020204060200080a0c0e100204");

        assertThat(NodeConsumers.decode(record).bySubscription())
                .isEqualTo(Map.of(2L, new ConsumerSummary(3, true, false, true, 4, 5, 6, 7, 8, null)));
        assertThat(NodeConsumers.decode(record).encode()).isEqualTo(record);
    }

    @Test
    void aNodesConsumerThatHasPausedForAnOutage() {
        ByteString record = ByteString.fromHex("020204060200080a0c0e10" + "00" + "02041202026e6f");

        assertThat(NodeConsumers.decode(record).bySubscription())
                .isEqualTo(Map.of(
                        2L, new ConsumerSummary(3, true, false, false, 4, 5, 6, 7, 8, new OutageReport(9, "no"))));
        assertThat(NodeConsumers.decode(record).encode()).isEqualTo(record);
    }

    /** 0.1.0 stops reading before the delay. */
    @Test
    void aProgressWithARetryDelay() {
        ByteString record = ByteString.fromHex(
                "020e020628060a3204080a02060402d08c01020377687902060402807d02026e6f020406080202060c08b06d" + "0000"
                        + "c0a907");

        assertThat(PartitionProgress.decode(record).longestDelayMillis()).isEqualTo(60_000);
        assertThat(PartitionProgress.decode(record).encode()).isEqualTo(record);
    }

    @Test
    void aNodesShareOfPartitions() {
        ByteString record = ByteString.fromHex("02020414020902");

        assertThat(PartitionShares.decode(record).bySubscription())
                .isEqualTo(Map.of(2L, new PartitionShares.Share(10, Set.of(0, 3, 9))));
        assertThat(PartitionShares.decode(record).encode()).isEqualTo(record);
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
                .returns(RedriveSelection.NO_SEEK, SubscriptionEntry::redriven)
                .returns(null, SubscriptionEntry::pausedSince);
    }

    @Test
    void aPausedSubscription() {
        ByteString record = ByteString.fromHex("02030a0173040206020802057374617274" + "000000" + "02d00f");

        assertThat(SubscriptionEntry.decode(record).pausedSince()).isEqualTo(Instant.ofEpochSecond(1));
        assertThat(SubscriptionEntry.decode(record).encode()).isEqualTo(record);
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
    void aProgressAndACommandWithLeaderEpochs() {
        assertThat(PartitionProgress.decode(ByteString.fromHex("020102022828000000000000000001000006"))
                        .end())
                .isEqualTo(new LogPosition(20, 3));
        assertThat(PostedCommand.decode(new PartitionId(2, 0, 1), ByteString.fromHex("0202064558504952450028020006")))
                .isEqualTo(PostedCommand.expiring(new PartitionId(2, 0, 1), new LogPosition(20, 3)));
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
        assertThatThrownBy(() -> PartitionProgress.decode(ByteString.fromHex("04")))
                .hasMessageContaining("a newer Serai");
    }
}
