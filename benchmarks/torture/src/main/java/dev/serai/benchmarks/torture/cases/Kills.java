package dev.serai.benchmarks.torture.cases;

import dev.serai.benchmarks.torture.fixture.BrokerProcess;
import dev.serai.benchmarks.torture.fixture.CaseFixture;
import java.io.IOException;
import java.util.Locale;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;

/**
 * The cases that kill the broker again and again, under load and while it recovers, with or without a loss of power.
 */
public final class Kills {

    /** About how many fsyncs a recovery makes. */
    private static final int RECOVERY_FSYNCS = 10;

    private Kills() {}

    public static String run(CaseFixture fixture, int kills, boolean losePower)
            throws IOException, InterruptedException {
        return inject(fixture, kills, () -> losePower) + "\n" + fixture.assertNoViolation();
    }

    /** Kills the broker so many times, drains it, and describes the faults. */
    static String inject(CaseFixture fixture, int kills, BooleanSupplier losesPower)
            throws IOException, InterruptedException {
        fixture.createSubscriptions(UnaryOperator.identity());
        FsyncShim shim = new FsyncShim(fixture);
        int inRecovery = 0;
        int powerLosses = 0;
        long lostBytes = 0;
        for (int kill = 1; kill <= kills; kill++) {
            if (kill % 4 == 2) {
                try (BrokerProcess broker =
                        shim.startToDieAtFsync(1 + fixture.random().nextInt(RECOVERY_FSYNCS))) {
                    inRecovery += broker.opens() ? 0 : 1;
                }
            } else {
                try (BrokerProcess broker = shim.start()) {
                    fixture.runLoad(broker);
                }
            }
            if (losesPower.getAsBoolean()) {
                powerLosses++;
                lostBytes += shim.losePower(fixture.random().nextBoolean());
            }
        }
        fixture.drain();
        return String.format(Locale.ROOT, "%d kills, %d of them during recovery", kills, inRecovery)
                + (powerLosses > 0
                        ? String.format(
                                Locale.ROOT, "; %d losses of power took %,d unsynced bytes", powerLosses, lostBytes)
                        : "");
    }
}
