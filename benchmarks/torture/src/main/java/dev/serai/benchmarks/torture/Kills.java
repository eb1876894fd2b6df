package dev.serai.benchmarks.torture;

import java.io.IOException;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** Kills the broker again and again, under load and while it recovers, with or without a loss of power. */
final class Kills {

    /** A recovery makes about this many. */
    private static final int RECOVERY_FSYNCS = 10;

    private Kills() {}

    static String run(Rig rig, int kills, boolean losePower) throws IOException, InterruptedException {
        rig.createLanes(UnaryOperator.identity());
        FsyncShim shim = new FsyncShim(rig);
        int inRecovery = 0;
        long lostBytes = 0;
        for (int kill = 1; kill <= kills; kill++) {
            if (kill % 4 == 2) {
                try (Life life = shim.startToDieAtFsync(1 + rig.random.nextInt(RECOVERY_FSYNCS))) {
                    inRecovery += life.opens() ? 0 : 1;
                }
            } else {
                try (Life life = shim.start()) {
                    runLoad(rig, life);
                }
            }
            if (losePower) {
                lostBytes += shim.losePower(rig.random.nextBoolean());
            }
        }
        rig.drain();
        return String.format(Locale.ROOT, "%d kills, %d of them during recovery", kills, inRecovery)
                + (losePower ? String.format(Locale.ROOT, ", %,d unsynced bytes taken", lostBytes) : "")
                + "\n"
                + rig.cleanVerdict();
    }

    /** Returns at a seeded moment of the load. */
    static void runLoad(Rig rig, Life life) throws InterruptedException {
        life.consume();
        life.publish();
        life.awaitPublishes(200);
        Thread.sleep(rig.random.nextInt(500));
    }
}
