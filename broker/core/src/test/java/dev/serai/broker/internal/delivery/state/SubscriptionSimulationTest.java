package dev.serai.broker.internal.delivery.state;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;
import static dev.serai.broker.internal.delivery.state.SubscriptionModel.ACK_DEADLINE;
import static dev.serai.broker.internal.delivery.state.SubscriptionModel.MAXIMUM_BACKOFF;
import static dev.serai.broker.internal.delivery.state.SubscriptionModel.MINIMUM_BACKOFF;
import static dev.serai.broker.internal.delivery.state.SubscriptionState.NO_KEY;
import static dev.serai.broker.internal.rules.DeliveryPolicy.NO_DELAY;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.serai.broker.internal.rules.DeliveryPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/**
 * Runs the state machine and a {@link SubscriptionModel} side by side through random events, crashes included, and
 * compares them after each. {@code -Dserai.simulation.seeds=N} runs more.
 */
class SubscriptionSimulationTest {

    private static final DeliveryPolicy POLICY = new DeliveryPolicy(ACK_DEADLINE, 0, MINIMUM_BACKOFF, MAXIMUM_BACKOFF);

    @Test
    void theStateMachineAgreesWithTheModel() {
        for (long seed = 0; seed < Long.getLong("serai.simulation.seeds", 300); seed++) {
            Simulation simulation = new Simulation(new Random(seed));
            for (int step = 0; step < 400; step++) {
                try {
                    simulation.step();
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError("Seed " + seed + " failed at step " + step, e);
                }
            }
        }
    }

    private record Write(StoredProgress image, SubscriptionModel model) {}

    private static final class Simulation {
        private final Random random;

        /** Some runs release nearly everything, so that the releases of a message add up. */
        private final int releaseWeight;

        private final List<Long> keys = new ArrayList<>();
        private final List<Lease> held = new ArrayList<>();

        /** The last synced write, and those after it. */
        private final List<Write> writes = new ArrayList<>();

        private SubscriptionModel model = new SubscriptionModel();
        private SubscriptionState state = new SubscriptionState(new Backlog(0, new OffsetSet(), 0), POLICY);
        private long now;

        Simulation(Random random) {
            this.random = random;
            releaseWeight = random.nextInt(3) == 0 ? 100 : 1;
            writes.add(new Write(new StoredProgress(), model.copy()));
        }

        void step() {
            int choice = random.nextInt(100);
            if (choice < 10) {
                publish();
            } else if (choice < 40) {
                pull(1 + random.nextInt(8));
            } else if (choice < 78) {
                settleOne();
            } else if (choice < 88) {
                passTime();
            } else if (choice < 92) {
                expireOne();
            } else if (choice < 96) {
                write(true);
            } else {
                crash();
            }
            if (random.nextBoolean()) {
                write(false);
            }
            compareBacklogs();
        }

        private void publish() {
            // A long run that the filter drops carries the offsets across pages.
            for (int n = random.nextInt(6) == 0 ? random.nextInt(900) : 0; n > 0; n--) {
                assertTrue(state.drop(append(NO_KEY), NO_KEY));
            }
            for (int n = 1 + random.nextInt(6); n > 0; n--) {
                long key = random.nextInt(4);
                model.publish(append(key), key);
            }
            write(true);
        }

        private long append(long key) {
            keys.add(key);
            state.backlog().extendTo(keys.size());
            return keys.size() - 1L;
        }

        private long keyOf(long offset) {
            return keys.get((int) offset);
        }

        private void pull(int max) {
            for (int taken = 0; taken < max; ) {
                long offset = state.next(now);
                if (offset == NONE) {
                    assertEquals(Set.of(), model.deliverable(now), "held back");
                    return;
                }
                Lease lease = state.take(offset, keyOf(offset), now);
                if (lease != null) {
                    assertTrue(model.deliverable(now).contains(offset), "delivered too soon");
                    assertEquals(model.unacked.get(offset).failures() + 1, lease.attempt());
                    assertEquals(model.unacked.get(offset).isolated(), lease.isolated());
                    model.lease(offset, now + ACK_DEADLINE);
                    held.add(lease);
                    taken++;
                }
            }
        }

        private void settleOne() {
            if (held.isEmpty()) {
                return;
            }
            Lease lease = held.remove(random.nextInt(held.size()));
            switch (random.nextInt(11 + releaseWeight)) {
                case 0 -> {
                    state.takeBack(lease);
                    model.takeBack(lease.offset());
                }
                case 1 -> {
                    state.renew(lease, now + 3 * ACK_DEADLINE);
                    model.lease(lease.offset(), now + 3 * ACK_DEADLINE);
                    held.add(lease);
                }
                case 2, 3 -> fail(lease, NO_DELAY);
                case 8, 9 -> fail(lease, random.nextBoolean() ? 0 : 500L * random.nextInt(60));
                case 10 -> {
                    state.releaseForOutage(lease, now);
                    model.releaseForOutage(lease.offset());
                }
                case 4, 5, 6, 7 -> {
                    state.ack(lease);
                    model.unacked.remove(lease.offset());
                }
                default -> {
                    state.release(lease, now);
                    model.release(lease.offset(), now);
                }
            }
        }

        private void fail(Lease lease, long delay) {
            state.fail(lease, delay, now);
            model.fail(lease.offset(), delay, now);
        }

        private void passTime() {
            // Whole half-seconds, so that deadlines are often hit exactly.
            now += 500L * random.nextInt(12);
            Set<Long> expected = model.overdue(now);
            Set<Long> overdue = new TreeSet<>();
            for (Lease lease = state.overdue(now); lease != null; lease = state.overdue(now)) {
                overdue.add(lease.offset());
                held.remove(lease);
                fail(lease, NO_DELAY);
            }
            assertEquals(expected, overdue);
        }

        private void expireOne() {
            Long offset = model.unacked.ceilingKey((long) random.nextInt(keys.size() + 1));
            if (offset != null) {
                boolean leased = model.unacked.get(offset).leased();
                assertEquals(!leased, state.drop(offset, keyOf(offset)));
                if (!leased) {
                    model.unacked.remove(offset);
                }
            }
        }

        private void write(boolean sync) {
            StoredProgress image = writes.get(writes.size() - 1).image().after(state);
            image.offsetsWithHistory().forEach(offset -> assertTrue(model.unacked.containsKey(offset), "leaked"));
            if (sync) {
                writes.clear();
            }
            writes.add(new Write(image, model.copy()));
        }

        private void crash() {
            Write survivor = writes.get(random.nextInt(writes.size()));
            writes.clear();
            writes.add(survivor);
            held.clear();
            model = survivor.model().copy();
            model.crash();
            state = survivor.image().recover(keys.size(), this::keyOf, POLICY, now);
            write(true);
        }

        private void compareBacklogs() {
            Set<Long> backlog = new TreeSet<>();
            for (long offset = state.backlog().next(0);
                    offset != NONE;
                    offset = state.backlog().next(offset + 1)) {
                backlog.add(offset);
            }
            assertEquals(model.unacked.keySet(), backlog);
            assertEquals(backlog.size(), state.backlog().size());
        }
    }
}
