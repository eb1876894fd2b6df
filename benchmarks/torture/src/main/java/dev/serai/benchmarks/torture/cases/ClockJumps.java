package dev.serai.benchmarks.torture.cases;

import dev.serai.benchmarks.torture.fixture.BrokerProcess;
import dev.serai.benchmarks.torture.fixture.CaseFixture;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** The case that moves the broker's wall clock both ways, under load and between a kill and the next start. */
public final class ClockJumps {

    /** From less than the broker notices, to more than it retains messages for. */
    private static final List<Duration> JUMPS =
            List.of(Duration.ofSeconds(30), Duration.ofHours(2), Duration.ofDays(30), Duration.ofDays(3_650));

    private ClockJumps() {}

    public static String run(CaseFixture fixture) throws IOException, InterruptedException {
        // Forward past every retention, and then back, so that the stored backoffs seem to end in a far future.
        for (Duration whileDead : List.of(Duration.ofDays(400), Duration.ofDays(-800))) {
            try (BrokerProcess broker = fixture.start()) {
                fixture.runLoad(broker);
                for (Duration jump : JUMPS) {
                    int first = fixture.random().nextBoolean() ? 1 : -1;
                    for (int sign : List.of(first, -first)) {
                        broker.setClockOffset(fixture.moveClock(jump.multipliedBy(sign)));
                        broker.awaitPublishes(200);
                    }
                }
            }
            fixture.moveClock(whileDead);
        }
        try (BrokerProcess broker = fixture.start()) {
            fixture.runLoad(broker);
        }
        fixture.drain();
        return 4 * JUMPS.size() + " jumps under load, and 2 before a restart\n" + fixture.assertNoViolation();
    }
}
