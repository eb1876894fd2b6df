package dev.serai.benchmarks.torture.cases;

import dev.serai.benchmarks.torture.fixture.BrokerProcess;
import dev.serai.benchmarks.torture.fixture.CaseFailure;
import dev.serai.benchmarks.torture.fixture.CaseFixture;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The case in which three bad clients lease messages beside the good consumers. One is killed, one is frozen with its
 * connection open, and one stops reading. The backlog must drain while the last two are still there.
 */
public final class BadClients {

    private BadClients() {}

    public static String run(CaseFixture fixture) throws IOException, InterruptedException {
        List<Process> clients = new ArrayList<>();
        try (BrokerProcess broker = fixture.start()) {
            fixture.runLoad(broker);
            String port = Integer.toString(broker.status().port());

            start(fixture, "killed", port, clients).destroyForcibly();
            fixture.note("a client is killed");

            long frozen = start(fixture, "frozen", port, clients).pid();
            Process signal = new ProcessBuilder("sh", "-c", "kill -STOP " + frozen).start();
            CaseFailure.check(signal.waitFor() == 0, "The client could not be frozen.");
            fixture.note("a client is frozen");

            start(fixture, BadClientJvm.NOT_READING, port, clients);
            fixture.note("a client stops reading");

            broker.awaitPublishes(20_000);
            broker.drain();
        } finally {
            clients.forEach(client -> client.destroyForcibly().onExit().join());
        }
        return "one client killed, one frozen, one not reading\n" + fixture.assertNoViolation();
    }

    private static Process start(CaseFixture fixture, String name, String port, List<Process> clients)
            throws IOException {
        String seed = Long.toString(fixture.random().nextLong());
        Process client = fixture.java(
                        BadClientJvm.class, name, port, fixture.historyFile().toString(), seed)
                .start();
        clients.add(client);
        CaseFailure.check(client.inputReader().readLine() != null, "The client " + name + " died; see processes.log.");
        return client;
    }
}
