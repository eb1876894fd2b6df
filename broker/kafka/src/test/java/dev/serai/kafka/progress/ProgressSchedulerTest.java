package dev.serai.kafka.progress;

import static dev.serai.kafka.progress.ProgressScheduler.BYTES_PER_TICK;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProgressSchedulerTest {

    private static final int TICKS = 200;

    private final ProgressScheduler scheduler = new ProgressScheduler();

    private final class Partition implements ProgressScheduler.Progress {
        final int size;
        int stores;
        boolean busy;

        Partition(int size) {
            this.size = size;
        }

        @Override
        public int prepare() {
            return size;
        }

        @Override
        public void storeUnlessBusy() {
            if (!busy) {
                stores++;
                scheduler.remove(this);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"8, 150000", "8, 1500000", "1000, 12000"})
    void largeRecordsShareTheRateWhileASmallOneGoesAtEveryTick(int count, int size) {
        List<Partition> failing =
                Stream.generate(() -> new Partition(size)).limit(count).toList();
        Partition healthy = new Partition(200);

        int total = 0;
        for (int tick = 0; tick < TICKS; tick++) {
            failing.forEach(scheduler::add);
            scheduler.add(healthy);
            scheduler.tick();

            int before = total;
            total = failing.stream().mapToInt(each -> each.stores * size).sum();
            assertThat(total - before).isLessThan(BYTES_PER_TICK + size);
        }

        assertThat(healthy.stores).isEqualTo(TICKS);
        assertThat(total).isLessThanOrEqualTo(TICKS * BYTES_PER_TICK);
        int fairStores = TICKS * BYTES_PER_TICK / count / size;
        assertThat(failing).allSatisfy(each -> assertThat(each.stores).isGreaterThanOrEqualTo(fairStores * 2 / 3));
    }

    @Test
    void oneWhoseLastRecordIsOnItsWayIsStoredLaterAndOnlyOnce() {
        Partition partition = new Partition(200);
        partition.busy = true;
        scheduler.add(partition);
        scheduler.tick();

        partition.busy = false;
        scheduler.tick();
        scheduler.tick();

        assertThat(partition.stores).isOne();
    }
}
