package dev.serai.benchmarks.torture;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Three clients lease messages beside the good consumers. One is killed, one is frozen with its connection open, and
 * one stops reading. The backlog must drain while the last two are still there.
 */
final class BadClients {

    private BadClients() {}

    static String run(Rig rig) throws IOException, InterruptedException {
        List<Process> clients = new ArrayList<>();
        try (Life life = rig.start()) {
            Kills.runLoad(rig, life);
            String port = Integer.toString(life.report().port());

            start(rig, "killed", port, clients).destroyForcibly();
            rig.note("a client is killed");

            long frozen = start(rig, "frozen", port, clients).pid();
            Process signal = new ProcessBuilder("sh", "-c", "kill -STOP " + frozen).start();
            Failure.unless(signal.waitFor() == 0, "The client could not be frozen.");
            rig.note("a client is frozen");

            start(rig, BadClient.DEAF, port, clients);
            rig.note("a client stops reading");

            life.awaitPublishes(20_000);
            life.drain();
        } finally {
            clients.forEach(client -> client.destroyForcibly().onExit().join());
        }
        return "one client killed, one frozen, one not reading\n" + rig.cleanVerdict();
    }

    private static Process start(Rig rig, String name, String port, List<Process> clients) throws IOException {
        String seed = Long.toString(rig.random.nextLong());
        Process client = rig.java(BadClient.class, name, port, rig.historyFile.toString(), seed)
                .start();
        clients.add(client);
        Failure.unless(client.inputReader().readLine() != null, "The client " + name + " died; see victim.log.");
        return client;
    }
}
