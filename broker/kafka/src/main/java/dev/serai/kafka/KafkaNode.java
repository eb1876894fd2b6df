package dev.serai.kafka;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.StateStore;
import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.concurrent.PendingFutures;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.kafka.admin.KafkaAdmin;
import dev.serai.kafka.admin.KafkaReports;
import dev.serai.kafka.admin.KafkaSnapshots;
import dev.serai.kafka.admin.OperatorDeadLetters;
import dev.serai.kafka.admin.Redriver;
import dev.serai.kafka.admin.Seeker;
import dev.serai.kafka.admin.SubscriptionInspector;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaAddress;
import dev.serai.kafka.client.KafkaClients;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.client.LogReaders;
import dev.serai.kafka.client.TransactionalWriter;
import dev.serai.kafka.concurrent.OpenCalls;
import dev.serai.kafka.group.ConsumedSubscriptions;
import dev.serai.kafka.group.DeliveryLoop;
import dev.serai.kafka.group.KafkaPulls;
import dev.serai.kafka.group.OwnershipCheck;
import dev.serai.kafka.group.PartitionClaimer;
import dev.serai.kafka.progress.LogTruncations;
import dev.serai.kafka.progress.ProgressScheduler;
import dev.serai.kafka.progress.ProgressTopic;
import dev.serai.kafka.publish.DeadLetterPublisher;
import dev.serai.kafka.publish.KafkaPublisher;
import dev.serai.kafka.publish.LogAppender;
import dev.serai.kafka.retention.LogCleanup;
import dev.serai.kafka.state.Elections;
import dev.serai.kafka.state.KafkaStateStore;
import dev.serai.kafka.state.StateTopic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.common.KafkaException;

/** Builds the parts of one node, and starts and stops them in order. A node keeps nothing that Kafka does not have. */
final class KafkaNode {

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

    private final BrokerClock clock;
    private final OpenCalls calls;
    private final KafkaCluster cluster;
    private final TopologyTopic topology;
    private final ProgressTopic progressTopic;
    private final ProgressScheduler progressScheduler = new ProgressScheduler();
    private final LogAppender appender;
    private final KafkaPublisher publisher;
    private final LogReaders readers;
    private final LogTruncations truncations;
    private final DeadLetterPublisher deadLetters;
    private final StateTopic stateTopic;
    private final TransactionalWriter stateWriter;
    private final DeliveryLoop loop;
    private final OwnershipCheck ownership;
    private final ConsumedSubscriptions consumed;
    private final Elections elections;

    /** One each for the ticks, the ownership check and the clean-up, of which the last two block. */
    private final ScheduledExecutorService timers = Executors.newScheduledThreadPool(3, KafkaClients.threads("timer"));

    private KafkaNode(
            KafkaAddress address, KafkaCluster cluster, OpenCalls calls, MemoryBudget budget, BrokerClock clock) {
        this.cluster = cluster;
        this.calls = calls;
        this.clock = clock;
        topology = new TopologyTopic(cluster, clock, calls);
        progressTopic = new ProgressTopic(cluster, budget, calls);
        appender = new LogAppender(cluster, topology, budget, clock, calls);
        publisher = new KafkaPublisher(appender, topology, clock);
        readers = new LogReaders(cluster);
        truncations = new LogTruncations(cluster, readers, topology, progressTopic, clock);
        deadLetters = new DeadLetterPublisher(topology, appender, readers, budget, calls);
        stateTopic = new StateTopic(cluster, clock);
        stateWriter =
                new TransactionalWriter(cluster, cluster.stateTopic() + "." + cluster.nodeId(), cluster.stateTopic());
        loop = new DeliveryLoop(clock);
        ownership = new OwnershipCheck(address, progressTopic, loop);
        PartitionClaimer claimer =
                new PartitionClaimer(topology, progressTopic, progressScheduler, readers, truncations, clock, calls);
        consumed = new ConsumedSubscriptions(
                loop, cluster, topology, progressTopic, ownership, claimer, deadLetters, clock, calls);
        elections = new Elections(cluster, calls, stateTopic, publisher, ownership);
    }

    /** Starts a node. Kafka need not be reachable yet. */
    static Broker open(KafkaAddress address, BrokerClock clock, boolean declares) {
        OpenCalls calls = new OpenCalls();
        MemoryBudget budget = MemoryBudget.ofProcess();
        KafkaCluster cluster = null;
        try {
            cluster = new KafkaCluster(address, budget, calls);
            // A mistake in a setting that only producers or members of a group have should also be found now.
            cluster.newProducer("check", Map.of()).close(Duration.ZERO);
            cluster.newConsumer("check", Map.of("group.id", address.name("check")))
                    .close(CloseOptions.timeout(Duration.ZERO));
            KafkaNode node = new KafkaNode(address, cluster, calls, budget, clock);
            node.start();
            return node.asBroker(declares);
        } catch (KafkaException e) {
            if (cluster != null) {
                cluster.close();
            }
            throw KafkaFailures.ofSettings(address, e);
        }
    }

    BrokerHealth health() {
        return calls.isClosed() || loop.isClosed()
                ? new BrokerHealth(BrokerHealth.State.DOWN, KafkaFailures.CLOSED)
                : ownership.health();
    }

    void close() {
        Duration timeout = ownership.health().state() == BrokerHealth.State.UP ? CLOSE_TIMEOUT : Duration.ofSeconds(1);
        try {
            calls.finish(timeout);
            consumed.awaitWrites(timeout);
            List<CompletableFuture<?>> last = KafkaFailures.await(loop.call(consumed::stop));
            last.addAll(elections.withdraw());
            PendingFutures.await(last, timeout);
        } finally {
            timers.shutdown();
            loop.close();
            stateWriter.close();
            stateTopic.close();
            readers.close();
            appender.close();
            progressTopic.close();
            topology.close();
            cluster.close();
            calls.stopIdleThreads();
        }
    }

    private void start() {
        var unusedWatch = topology.listen((before, after) -> loop.submit(consumed::catalogChanged));
        loop.start(consumed::endRound);
        topology.start();
        progressTopic.start(partition -> loop.submit(() -> consumed.progressChanged(partition)));
        LogCleanup cleanup = new LogCleanup(cluster, topology, progressTopic, truncations, clock, calls::isClosed);
        every(
                ConsumedSubscriptions.TICK,
                () -> loop.submit(() -> {
                    progressScheduler.tick();
                    consumed.tick();
                }));
        every(ConsumedSubscriptions.TICK, elections::resignIfCutOff);
        every(ConsumedSubscriptions.TICK, cleanup::runIfDue);
        every(ConsumedSubscriptions.TICK, () -> {
            if (!calls.isClosed()) {
                ownership.logChange();
            }
        });
        every(cluster.sessionTimeout().dividedBy(10), () -> {
            // Delivery was stopped if the last proof of ownership had run out.
            if (ownership.prove()) {
                loop.submit(consumed::dispatchAll);
            }
        });
    }

    private Broker asBroker(boolean declares) {
        SubscriptionInspector inspector = new SubscriptionInspector(
                cluster, topology, progressTopic, appender, consumed, loop, truncations, clock);
        Supplier<KafkaReports> reports = () -> new KafkaReports(inspector, cluster, readers, publisher);
        Admin admin = new KafkaAdmin(
                calls,
                ownership,
                inspector,
                reports,
                readers,
                new Redriver(inspector, cluster, topology, readers, appender),
                new OperatorDeadLetters(inspector, topology, readers, deadLetters));
        StateStore state = new KafkaStateStore(calls, stateTopic, publisher, () -> {}, changes -> {
            stateWriter.begin();
            stateWriter.commit(changes);
        });
        return new KafkaBroker(
                this,
                declares,
                calls,
                new CatalogCalls(calls, topology, loop),
                publisher,
                consumed,
                reports,
                new Seeker(inspector, cluster, topology, readers, truncations, loop),
                elections,
                new KafkaPulls(calls, topology, loop, consumed),
                new KafkaSnapshots(calls, inspector, topology, readers),
                admin,
                state);
    }

    private void every(Duration period, Runnable task) {
        var unused = timers.scheduleWithFixedDelay(task, 0, period.toMillis(), TimeUnit.MILLISECONDS);
    }
}
