package dev.serai.benchmarks.torture;

import dev.serai.benchmarks.torture.history.Verdict;
import dev.serai.benchmarks.torture.history.Violation.Kind;
import java.io.IOException;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;

/** Takes guards away from the real broker, from outside it, and passes only if the checker then finds it at fault. */
final class Unguarded {

    private Unguarded() {}

    static String run(Rig rig) throws IOException, InterruptedException {
        StringJoiner results = new StringJoiner("\n");
        try (Rig own = new Rig(rig.folder.resolve("fsync"), rig.random.nextLong())) {
            own.createLanes(UnaryOperator.identity());
            loseUnsyncedLog(own);
            results.add("without fsync: " + expect(own, Kind.LOST, Kind.REDELIVERED_AFTER_ACK));
        }
        try (Rig own = new Rig(rig.folder.resolve("settings"), rig.random.nextLong())) {
            own.createLanes(settings -> settings.clearEnableMessageOrdering().clearFilter());
            try (Life life = own.start()) {
                life.publish();
                life.awaitPublishes(1_000);
                life.drain();
            }
            results.add("without ordering and filters: " + expect(own, Kind.OUT_OF_ORDER, Kind.MISROUTED));
        }
        return results.toString();
    }

    /** The first life leaves a backlog that is safe. The second acks it and publishes more, none of which is. */
    private static void loseUnsyncedLog(Rig rig) throws IOException, InterruptedException {
        FsyncShim shim = new FsyncShim(rig);
        try (Life life = shim.start()) {
            life.publish();
            life.awaitPublishes(200);
        }
        try (Life life = shim.startWithoutLogFsyncs()) {
            life.consume();
            life.await("a confirmed ack", report -> rig.hasConfirmedAck());
            life.publish();
            life.awaitPublishes(200);
        }
        shim.losePower(false);
        rig.drain();
    }

    private static Verdict expect(Rig rig, Kind... kinds) throws IOException {
        Verdict verdict = rig.verdict();
        Failure.unless(
                verdict.violationCounts().keySet().containsAll(List.of(kinds)),
                "The checker should have found " + List.of(kinds) + ": " + verdict);
        return verdict;
    }
}
