package dev.serai.benchmarks.torture.cases;

import static dev.serai.broker.BrokerException.await;

import dev.serai.benchmarks.torture.fixture.CaseFailure;
import dev.serai.benchmarks.torture.fixture.CaseFixture;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.benchmarks.torture.history.Violation;
import dev.serai.benchmarks.torture.load.LoadSubscription;
import dev.serai.benchmarks.torture.workload.OutageWorkload;
import dev.serai.benchmarks.torture.workload.OutboxDatabase;
import dev.serai.benchmarks.torture.workload.Scenario;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.interop.postgres.LocalPostgres;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The cases that kill the broker while the load goes through a {@link Scenario}. Half of the kills lose power too. */
public final class FeatureKills {

    private static final int UNGUARDED_KILLS = 4;

    private FeatureKills() {}

    public static String run(CaseFixture fixture, Scenario.Kind kind, int kills)
            throws IOException, InterruptedException, SQLException {
        return kill(fixture, kind, true, kills) + "\n" + whatWasTested(fixture, kind) + fixture.assertNoViolation();
    }

    /** Tests these cases themselves. It leaves each one's features out, and passes only if the checker notices. */
    public static String omitFeatures(CaseFixture fixture) throws IOException, InterruptedException, SQLException {
        return new StringJoiner("\n")
                .add("without transacted: " + omit(fixture, Scenario.Kind.PIPELINE, Violation.Kind.STORED_TWICE))
                .add("without outbox: " + omit(fixture, Scenario.Kind.OUTBOX, Violation.Kind.NEVER_PUBLISHED))
                .add("without pauseOn: " + omit(fixture, Scenario.Kind.OUTAGE, Violation.Kind.LOST))
                .add("without ids, delays and pauses: "
                        + omit(
                                fixture,
                                Scenario.Kind.DELAYS,
                                Violation.Kind.STORED_TWICE,
                                Violation.Kind.EARLY,
                                Violation.Kind.RETRIED_EARLY,
                                Violation.Kind.DELIVERED_WHILE_PAUSED))
                .toString();
    }

    private static String omit(CaseFixture fixture, Scenario.Kind kind, Violation.Kind... expected)
            throws IOException, InterruptedException, SQLException {
        try (CaseFixture part = fixture.newPart(kind.name().toLowerCase(Locale.ROOT))) {
            kill(part, kind, false, UNGUARDED_KILLS);
            return part.assertViolations(expected).toString();
        }
    }

    private static String kill(CaseFixture fixture, Scenario.Kind kind, boolean guarded, int kills)
            throws IOException, InterruptedException, SQLException {
        if (kind != Scenario.Kind.OUTBOX) {
            return kill(fixture, new Scenario(kind, guarded, ""), kills);
        }
        try (LocalPostgres postgres = LocalPostgres.start()) {
            String url = postgres.newDatabase();
            OutboxDatabase database = new OutboxDatabase(new DriverManagerDataSource(url));
            database.create();
            String faults = kill(fixture, new Scenario(kind, guarded, url), kills);
            recordEveryOutcome(fixture, database.committed());
            return faults;
        }
    }

    private static String kill(CaseFixture fixture, Scenario scenario, int kills)
            throws IOException, InterruptedException {
        fixture.use(scenario);
        return Kills.inject(fixture, kills, fixture.random()::nextBoolean);
    }

    /** The database knows the outcome even of a commit that a kill cut short, so no message is left in doubt. */
    private static void recordEveryOutcome(CaseFixture fixture, Set<String> committed) throws IOException {
        List<Event> outcomes = new ArrayList<>();
        History.read(fixture.historyFile(), event -> {
            if (event instanceof Event.Publishing publish) {
                String name = publish.message();
                outcomes.add(committed.contains(name) ? new Event.Confirmed(name) : new Event.Refused(name));
            }
        });
        fixture.history().add(outcomes);
    }

    private static String whatWasTested(CaseFixture fixture, Scenario.Kind kind) throws IOException {
        return switch (kind) {
            case DIRECT, PIPELINE -> "";
            case OUTBOX -> repeats(fixture);
            case OUTAGE -> count(fixture, "outages", OutageWorkload.OUTAGE::equals);
            case DELAYS ->
                repeats(fixture)
                        + count(fixture, "delayed messages", Event.Scheduling.class::isInstance)
                        + count(fixture, "retry delays", Event.RetryDelayed.class::isInstance)
                        + count(fixture, "pauses", Event.Paused.class::isInstance);
        };
    }

    private static String repeats(CaseFixture fixture) {
        try (Broker broker = Brokers.open("file:" + fixture.data())) {
            long repeats = await(broker.topicStatus(LoadSubscription.TOPIC)).duplicates();
            return String.format(Locale.ROOT, "%,d messages were published again, and not stored again\n", repeats);
        }
    }

    private static String count(CaseFixture fixture, String what, Predicate<Event> test) throws IOException {
        long[] count = {0};
        History.read(fixture.historyFile(), event -> count[0] += test.test(event) ? 1 : 0);
        CaseFailure.check(count[0] > 0, "The load had no " + what + ".");
        return String.format(Locale.ROOT, "%,d %s\n", count[0], what);
    }
}
