package dev.serai.benchmarks.torture;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Moves the broker's wall clock both ways, under load and between lives. */
final class ClockJumps {

    /** From less than the broker notices, to more than it retains messages for. */
    private static final List<Duration> JUMPS =
            List.of(Duration.ofSeconds(30), Duration.ofHours(2), Duration.ofDays(30), Duration.ofDays(3_650));

    private ClockJumps() {}

    static String run(Rig rig) throws IOException, InterruptedException {
        // Forward past every retention, and then back, so that the stored backoffs seem to end in a far future.
        for (Duration whileDead : List.of(Duration.ofDays(400), Duration.ofDays(-800))) {
            try (Life life = rig.start()) {
                Kills.runLoad(rig, life);
                for (Duration jump : JUMPS) {
                    int first = rig.random.nextBoolean() ? 1 : -1;
                    for (int sign : List.of(first, -first)) {
                        life.setClockOffset(rig.moveClock(jump.multipliedBy(sign)));
                        life.awaitPublishes(200);
                    }
                }
            }
            rig.moveClock(whileDead);
        }
        try (Life life = rig.start()) {
            Kills.runLoad(rig, life);
        }
        rig.drain();
        return 4 * JUMPS.size() + " jumps under load, and 2 between lives\n" + rig.cleanVerdict();
    }
}
