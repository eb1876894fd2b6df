package dev.serai.kafka;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.internal.delivery.prefetch.Outcome;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.delivery.state.OffsetSet;
import dev.serai.broker.internal.message.StoredMessage;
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
    private static final Slot SLOT = new Slot(1, 0, 0);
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
        Partition partition = world.partition;
        partition.extendTo(LogPosition.START.at(huge));
        List<Held> leases = new ArrayList<>();
        for (int reads = 0; reads <= KEYS; reads++) {
            leases.add(partition.take(World.record(partition.next(0)), 1, 0));
        }
        partition.sendAway(leases.get(0), 10_000);
        partition.runs.follow(leases.get(0), World.record(KEYS), 0);

        assertThat(partition.expireBelow(LogPosition.START.at(huge - 1), 0)).isEqualTo(huge - 1 - (KEYS + 1));
        assertThat(partition.backlog().next(KEYS)).isEqualTo(KEYS);
        assertThat(partition.backlog().next(KEYS + 1)).isEqualTo(huge - 1);
    }

    private static final class World {
        private final Random random;
        private final boolean failures;
        private final List<Ticket> unsettled = new ArrayList<>();
        private final Multiset<Long> delivered = HashMultiset.create();
        private final Set<Long> acked = new HashSet<>();
        private Partition partition;
        private long epoch;
        private long now;

        World(Random random, boolean failures) {
            this.random = random;
            this.failures = failures;
            restore(Progress.startingWith(new Backlog(0, new OffsetSet(), 0), LogPosition.START, Totals.ZERO)
                    .encode());
        }

        void run() {
            for (int step = 0; step < MAX_STEPS && partition.backlog().size() > 0; step++) {
                int choice = random.nextInt(20);
                if (choice < 6) {
                    pull();
                } else if (choice < 16) {
                    settle(Order.Kind.ACK);
                } else if (choice < 18) {
                    restore(partition
                            .progress(moment(), true, Progress.Hints.EMPTY)
                            .encode());
                } else if (failures && choice == 18) {
                    settle(Order.Kind.NACK);
                } else if (failures && random.nextBoolean()) {
                    settle(Order.Kind.RELEASE);
                } else if (failures) {
                    waitAWhile();
                }
                checkOrder();
            }
            assertThat(acked).hasSize(MESSAGES);
            assertThat(partition.backlog().size()).isZero();
            assertThat(partition.loanCount()).isZero();
            if (!failures) {
                assertThat(delivered).hasSize(MESSAGES);
            }
        }

        private void pull() {
            List<Held> leaders = new ArrayList<>();
            for (int reads = random.nextInt(25); reads > 0; reads--) {
                long offset = partition.next(now);
                Held held = offset == NONE ? null : partition.take(record(offset), epoch, now);
                if (held != null) {
                    partition.sendAway(held, now + 10_000);
                    leaders.add(held);
                    give(held);
                }
            }
            for (Held leader : leaders) {
                for (long offset : partition.runs.waitingBehind(leader, random.nextInt(6))) {
                    give(partition.runs.follow(leader, record(offset), now));
                }
            }
        }

        private void give(Loan loan) {
            unsettled.add(loan.ticket);
            delivered.add(loan.ticket.offset());
        }

        private void settle(Order.Kind kind) {
            if (!unsettled.isEmpty()) {
                Ticket ticket = unsettled.remove(random.nextInt(unsettled.size()));
                if (kind == Order.Kind.ACK) {
                    acked.add(ticket.offset());
                }
                Orders.apply(Order.of(SLOT, kind, ticket), partition, now);
            }
        }

        private void waitAWhile() {
            now += random.nextInt(6_000);
            for (Held held = partition.overdue(now); held != null; held = partition.overdue(now)) {
                partition.settle(held, Outcome.leaseEnded(now));
            }
        }

        private void restore(ByteString progress) {
            epoch++;
            partition = new Partition(SLOT, ORDERED, Progress.decode(progress), moment(), Partition.Observer.NOBODY);
            partition.recover(now);
            partition.extendTo(LogPosition.START.at(MESSAGES));
        }

        private void checkOrder() {
            for (long offset = 0; offset < MESSAGES; offset++) {
                boolean behindAnother = offset >= KEYS && partition.owes(offset - KEYS);
                if (behindAnother
                        ? !partition.owes(offset) || partition.leaseOn(offset) != null
                        : !partition.owes(offset) && !acked.contains(offset)) {
                    throw new AssertionError("Offset " + offset + " went ahead of its key, or of its ack");
                }
            }
        }

        private Moment moment() {
            return new Moment(now, now);
        }

        private static LogRecord record(long offset) {
            return new LogRecord(
                    0,
                    offset,
                    0,
                    1 + offset % KEYS,
                    0,
                    LogRecord.EVERYONE,
                    null,
                    new StoredMessage(1, offset, 0, new byte[0]));
        }
    }
}
