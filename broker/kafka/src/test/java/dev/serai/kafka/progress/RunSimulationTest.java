package dev.serai.kafka.progress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.partition.DeliveryCounters;
import dev.serai.broker.internal.delivery.partition.KeyRuns;
import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.delivery.partition.PartitionRecovery;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.partition.Totals;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.broker.spi.LogEntry;
import dev.serai.kafka.record.LogPosition;
import dev.serai.kafka.record.PartitionProgress;
import dev.serai.kafka.record.PostedCommand;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A client settles runs in any order, while the partition passes from owner to owner through its stored progress. */
class RunSimulationTest {

    private static final int SEEDS = Integer.getInteger("serai.simulation.seeds", 200);
    private static final int MESSAGES = 60;
    private static final int KEYS = 3;
    private static final int MAX_STEPS = 50_000;
    private static final PartitionId ID = new PartitionId(1, 0, 0);
    private static final Subscription ORDERED = Subscription.newBuilder()
            .setEnableMessageOrdering(true)
            .setAckDeadlineSeconds(10)
            .build();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void acksTakeEffectInEachKeysOrderAndOnlyAFailureRepeatsAMessage(boolean failures) {
        for (int seed = 0; seed < SEEDS; seed++) {
            try {
                new World(new Random(seed), failures).run();
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("Seed " + seed, e);
            }
        }
    }

    @Test
    void expiryPassesOverAHugeBacklogAtOnceAndSparesARun() {
        long huge = 1L << 40;
        World world = new World(new Random(0), false);
        KafkaPartition partition = world.partition;
        partition.extendTo(LogPosition.START.at(huge));
        SubscriptionPartition leases = partition.leases();
        List<OutstandingMessage> leased = new ArrayList<>();
        for (int reads = 0; reads <= KEYS; reads++) {
            leased.add(leases.take(leases.next(0), 0));
        }
        leases.setClientDeadline(leased.get(0), 10_000);
        KeyRuns.append(leased.get(0), KeyRuns.read(leased.get(0), KEYS), 0);

        assertThat(leases.expireBelow(huge - 1, 0)).isEqualTo(huge - 1 - (KEYS + 1));
        assertThat(partition.backlog().next(KEYS)).isEqualTo(KEYS);
        assertThat(partition.backlog().next(KEYS + 1)).isEqualTo(huge - 1);
    }

    private static final class World {
        private final Random random;
        private final boolean failures;
        private final List<DeliveryId> unsettled = new ArrayList<>();
        private final Multiset<Long> delivered = HashMultiset.create();
        private final Set<Long> acked = new HashSet<>();
        private KafkaPartition partition;
        private long epoch;
        private long now;

        World(Random random, boolean failures) {
            this.random = random;
            this.failures = failures;
            restore(PartitionProgress.startingWith(new Backlog(0, new OffsetSet(), 0), LogPosition.START, Totals.ZERO)
                    .encode());
        }

        void run() {
            for (int step = 0; step < MAX_STEPS && partition.backlog().size() > 0; step++) {
                int choice = random.nextInt(20);
                if (choice < 6) {
                    pull();
                } else if (choice < 16) {
                    settle(PartitionCommand.Kind.ACK);
                } else if (choice < 18) {
                    restore(partition
                            .progress(time(), true, PartitionProgress.Hints.EMPTY)
                            .encode());
                } else if (failures && choice == 18) {
                    settle(PartitionCommand.Kind.NACK);
                } else if (failures && random.nextBoolean()) {
                    settle(PartitionCommand.Kind.RELEASE);
                } else if (failures) {
                    waitAWhile();
                }
                checkOrder();
            }
            assertThat(acked).hasSize(MESSAGES);
            assertThat(partition.backlog().size()).isZero();
            assertThat(partition.leases().outstanding()).isEmpty();
            if (!failures) {
                assertThat(delivered).hasSize(MESSAGES);
            }
        }

        private void pull() {
            SubscriptionPartition leases = partition.leases();
            List<OutstandingMessage> leaders = new ArrayList<>();
            for (int reads = random.nextInt(25); reads > 0; reads--) {
                LogEntry entry = leases.next(now);
                OutstandingMessage message = entry == null ? null : leases.take(entry, now);
                if (message != null) {
                    leases.leaseToClient(message, entry, now + 10_000);
                    leaders.add(message);
                    give(message);
                }
            }
            for (OutstandingMessage leader : leaders) {
                OutstandingMessage last = leader;
                for (long offset : KeyRuns.waitingBehind(leader, random.nextInt(6))) {
                    last = KeyRuns.append(last, KeyRuns.read(leader, offset), now);
                    give(last);
                }
            }
        }

        private void give(OutstandingMessage message) {
            unsettled.add(message.id());
            delivered.add(message.id().offset());
        }

        private void settle(PartitionCommand.Kind kind) {
            if (!unsettled.isEmpty()) {
                DeliveryId id = unsettled.remove(random.nextInt(unsettled.size()));
                if (kind == PartitionCommand.Kind.ACK) {
                    acked.add(id.offset());
                }
                partition.apply(new PostedCommand(ID, PartitionCommand.of(kind, List.of(id))), now);
            }
        }

        private void waitAWhile() {
            now += random.nextInt(6_000);
            partition.leases().handleOverdueLeases(now);
        }

        private void restore(ByteString progress) {
            epoch++;
            partition = new KafkaPartition(
                    ID, ORDERED, 1, PartitionProgress.decode(progress), epoch, new DeliveryCounters(), time());
            PartitionRecovery.afterCrash(partition.leases(), now);
            partition.leases().activate(new KeyedMessages(KEYS), request -> fail("It has no dead-letter policy"), now);
            partition.extendTo(LogPosition.START.at(MESSAGES));
        }

        private void checkOrder() {
            for (long offset = 0; offset < MESSAGES; offset++) {
                boolean behindAnother = offset >= KEYS && partition.isUnacked(offset - KEYS);
                if (behindAnother
                        ? !partition.isUnacked(offset) || isLeased(offset)
                        : !partition.isUnacked(offset) && !acked.contains(offset)) {
                    throw new AssertionError("Offset " + offset + " went ahead of its key, or of its ack");
                }
            }
        }

        private ClockReading time() {
            return new ClockReading(now, now);
        }

        private boolean isLeased(long offset) {
            OutstandingMessage message = partition.leases().outstandingAt(offset);
            return message != null && !message.isWaitingInRun();
        }
    }
}
