package dev.serai.benchmarks.torture.cases;

import dev.serai.benchmarks.torture.fixture.BrokerProcess;
import dev.serai.benchmarks.torture.fixture.CaseFixture;
import dev.serai.benchmarks.torture.history.Violation.Kind;
import java.io.IOException;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;

/**
 * The case that tests the checker itself. It turns off the real broker's fsync, ordering and filters from outside, and
 * passes only if the checker then finds violations.
 */
public final class SafeguardsOff {

    private SafeguardsOff() {}

    public static String run(CaseFixture fixture) throws IOException, InterruptedException {
        StringJoiner results = new StringJoiner("\n");
        try (CaseFixture part = fixture.newPart("fsync")) {
            part.createSubscriptions(UnaryOperator.identity());
            loseUnsyncedLog(part);
            results.add("without fsync: " + part.assertViolations(Kind.LOST, Kind.REDELIVERED_AFTER_ACK));
        }
        try (CaseFixture part = fixture.newPart("settings")) {
            part.createSubscriptions(
                    settings -> settings.clearEnableMessageOrdering().clearFilter());
            try (BrokerProcess broker = part.start()) {
                broker.publish();
                broker.awaitPublishes(1_000);
                broker.drain();
            }
            results.add("without ordering and filters: " + part.assertViolations(Kind.OUT_OF_ORDER, Kind.MISROUTED));
        }
        return results.toString();
    }

    /** The first process leaves a synced backlog. The second acks it and publishes more, and syncs none of that. */
    private static void loseUnsyncedLog(CaseFixture fixture) throws IOException, InterruptedException {
        FsyncShim shim = new FsyncShim(fixture);
        try (BrokerProcess broker = shim.start()) {
            broker.publish();
            broker.awaitPublishes(200);
        }
        try (BrokerProcess broker = shim.startWithoutLogFsyncs()) {
            broker.consume();
            broker.await("a confirmed ack", status -> fixture.hasConfirmedAck());
            broker.publish();
            broker.awaitPublishes(200);
        }
        shim.losePower(false);
        fixture.drain();
    }
}
