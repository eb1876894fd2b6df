package dev.serai.kafka;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.admin.BrokerHealth;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.common.KafkaException;

/** The parts of one node, and the order in which they start and stop. It keeps nothing that Kafka does not have. */
final class Node {

    private static final Duration CLOSING = Duration.ofSeconds(10);

    final BrokerClock clock;
    final Calls calls;
    final Cluster cluster;
    final Topology topology;
    final Ledger ledger;
    final Appender appender;
    final Publisher publisher;
    final Readers readers;
    final Truncations truncations;
    final DeadLetters deadLetters;
    final StateTable stateTable;
    final Transactor stateWriter;
    final Consumptions consumptions;
    final Loop loop;
    final Pulse pulse;
    final Set<Election> elections = ConcurrentHashMap.newKeySet();

    /** One each for the ticks, the pulse and the janitor, of which the last two block. */
    private final ScheduledExecutorService timers = Executors.newScheduledThreadPool(3, Clients.threads("timer"));

    private Node(Cluster cluster, Calls calls, BrokerClock clock) {
        this.cluster = cluster;
        this.calls = calls;
        this.clock = clock;
        topology = new Topology(cluster, clock, calls.threads);
        ledger = new Ledger(cluster, calls.threads);
        appender = new Appender(cluster, topology, clock);
        publisher = new Publisher(appender, topology, clock);
        readers = new Readers(cluster);
        truncations = new Truncations(cluster, readers, topology, ledger);
        deadLetters = new DeadLetters(topology, appender, calls.threads);
        stateTable = new StateTable(cluster, clock);
        stateWriter = new Transactor(cluster, cluster.stateTopic + "." + cluster.node, cluster.stateTopic);
        consumptions = new Consumptions(this);
        loop = new Loop(clock, consumptions::endRound);
        pulse = new Pulse(this, cluster.address.sessionTimeout());
    }

    /** Kafka need not be reachable yet. */
    static Node start(Address address, BrokerClock clock) {
        Calls calls = new Calls();
        Cluster cluster = null;
        try {
            cluster = new Cluster(address, calls.threads);
            // A mistake in a setting that only producers or members of a group have should also be found now.
            cluster.clients.producer("check", Map.of()).close(Duration.ZERO);
            cluster.clients
                    .consumer("check", Map.of("group.id", address.name("check")))
                    .close(CloseOptions.timeout(Duration.ZERO));
            Node node = new Node(cluster, calls, clock);
            node.start();
            return node;
        } catch (KafkaException e) {
            if (cluster != null) {
                cluster.close();
            }
            throw Failures.ofSettings(address, e);
        }
    }

    private void start() {
        var unusedWatch = topology.listen((before, after) -> loop.submit(consumptions::catalogChanged));
        loop.start();
        topology.start();
        ledger.start(slot -> loop.submit(() -> consumptions.ledgerChanged(slot)));
        every(Consumptions.TICK, () -> loop.submit(consumptions::tick));
        every(Consumptions.TICK, () -> elections.forEach(Election::resignIfCutOff));
        every(Consumptions.TICK, pulse::logChange);
        every(cluster.address.sessionTimeout().dividedBy(10), pulse::beat);
        every(Consumptions.TICK, new Janitor(this)::workIfDue);
    }

    void close() {
        Duration patience = pulse.health().state() == BrokerHealth.State.UP ? CLOSING : Duration.ofSeconds(1);
        try {
            calls.finish(patience);
            consumptions.settle(patience);
            List<CompletableFuture<?>> last = Failures.await(loop.call(consumptions::stop));
            elections.forEach(election -> last.add(election.withdraw()));
            Unfinished.await(last, patience);
        } finally {
            timers.shutdown();
            loop.close();
            stateWriter.close();
            stateTable.close();
            readers.close();
            appender.close();
            ledger.close();
            topology.close();
            cluster.close();
            calls.threads.retire();
        }
    }

    private void every(Duration period, Runnable task) {
        var unused = timers.scheduleWithFixedDelay(task, 0, period.toMillis(), TimeUnit.MILLISECONDS);
    }
}
