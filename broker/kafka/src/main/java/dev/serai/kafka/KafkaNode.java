package dev.serai.kafka;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.StateStore;
import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.concurrent.PendingFutures;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.kafka.admin.AdminCalls;
import dev.serai.kafka.admin.KafkaAdmin;
import dev.serai.kafka.admin.KafkaReports;
import dev.serai.kafka.admin.KafkaSnapshots;
import dev.serai.kafka.admin.OperatorDeadLetters;
import dev.serai.kafka.admin.Pauser;
import dev.serai.kafka.admin.Redriver;
import dev.serai.kafka.admin.Seeker;
import dev.serai.kafka.admin.SubscriptionInspector;
import dev.serai.kafka.catalog.KafkaCatalog;
import dev.serai.kafka.catalog.TopologyTopic;
import dev.serai.kafka.client.KafkaAddress;
import dev.serai.kafka.client.KafkaClients;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.client.TransactionalWriter;
import dev.serai.kafka.concurrent.OpenCalls;
import dev.serai.kafka.fetch.LogReader;
import dev.serai.kafka.fetch.LogReaders;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.common.KafkaException;

/** Builds the parts of one node, and starts and stops them in order. A node keeps nothing that Kafka does not have. */
final class KafkaNode {

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(10);

    /** Kafka's clients never forget a topic, so they are replaced whenever so many more resources have been created. */
    private static final int IDS_PER_RENEWAL = 1_000;

    private final MemoryBudget budget;
    private final BrokerClock clock;
    private final ThreadGuard guard = new ThreadGuard("The broker", why -> goDown());
    private final OpenCalls calls = new OpenCalls(guard);
    private final AdminCalls readingCalls;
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

    private KafkaNode(KafkaAddress address, MemoryBudget budget, BrokerClock clock) {
        cluster = checked(new KafkaCluster(address, budget, guard, calls));
        this.budget = budget;
        this.clock = clock;
        topology = new TopologyTopic(cluster, clock, calls);
        progressTopic = new ProgressTopic(cluster, budget, calls);
        appender = new LogAppender(cluster, topology, budget, clock);
        publisher = new KafkaPublisher(appender, topology, clock);
        readers = new LogReaders(cluster, budget);
        readingCalls = new AdminCalls(calls, readers);
        truncations = new LogTruncations(cluster, readers, topology, progressTopic, clock);
        deadLetters = new DeadLetterPublisher(topology, appender, readers, budget, calls);
        stateTopic = new StateTopic(cluster, clock);
        stateWriter =
                new TransactionalWriter(cluster, cluster.stateTopic() + "." + cluster.nodeId(), cluster.stateTopic());
        loop = new DeliveryLoop(clock, guard);
        ownership = new OwnershipCheck(address, topology, progressTopic, loop);
        PartitionClaimer claimer =
                new PartitionClaimer(topology, progressTopic, progressScheduler, readers, truncations, clock, calls);
        consumed = new ConsumedSubscriptions(
                loop, cluster, topology, progressTopic, ownership, claimer, deadLetters, budget, clock, calls);
        elections = new Elections(cluster, calls, stateTopic, publisher, budget, ownership);
    }

    /** Starts a node. Kafka need not be reachable yet. */
    static Broker open(KafkaAddress address, BrokerClock clock, boolean declares) {
        try {
            KafkaNode node = new KafkaNode(address, MemoryBudget.ofProcess(), clock);
            node.start();
            return node.asBroker(declares);
        } catch (KafkaException e) {
            throw KafkaFailures.ofSettings(address, e);
        }
    }

    BrokerHealth health() {
        BrokerException failure = calls.isClosed() ? KafkaFailures.closed() : guard.failure();
        return failure == null
                ? ownership.health()
                : new BrokerHealth(BrokerHealth.State.DOWN, String.valueOf(failure.getMessage()));
    }

    void close() {
        Duration timeout = ownership.health().state() == BrokerHealth.State.UP ? CLOSE_TIMEOUT : Duration.ofSeconds(1);
        try {
            if (guard.failure() == null) {
                calls.finish(timeout);
                consumed.awaitWrites(source -> true, timeout);
                List<CompletableFuture<?>> last = new ArrayList<>(KafkaFailures.await(loop.call(consumed::stop)));
                last.addAll(elections.withdraw());
                PendingFutures.await(last, timeout);
            }
        } finally {
            timers.shutdown();
            loop.close();
            stateWriter.close();
            stateTopic.close();
            readingCalls.close();
            readers.close();
            appender.close();
            progressTopic.close();
            topology.close();
            cluster.close();
            calls.stopIdleThreads();
        }
    }

    BrokerClock clock() {
        return clock;
    }

    /** A mistake in a setting that only producers or members of a group have should also be found at the start. */
    private static KafkaCluster checked(KafkaCluster cluster) {
        try {
            cluster.newProducer("check", Map.of()).close(Duration.ZERO);
            cluster.newConsumer("check", Map.of("group.id", cluster.name("check")))
                    .close(CloseOptions.timeout(Duration.ZERO));
            return cluster;
        } catch (KafkaException e) {
            cluster.close();
            throw e;
        }
    }

    /** A thread has failed. The delivery thread fails the consumers as it ends, and other nodes take the work over. */
    private void goDown() {
        loop.close();
        timers.shutdown();
        readers.close();
        var unused = elections.withdraw();
    }

    private void start() {
        var unusedWatch = topology.listen((before, after) -> loop.submit(consumed::catalogChanged));
        var unusedRenewal = topology.listen(this::renewClientsIfDue);
        loop.start(consumed::endRound, consumed::fail);
        readers.start();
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
            if (ownership.prove()) {
                loop.submit(consumed::ownershipProven);
            }
        });
    }

    private void renewClientsIfDue(KafkaCatalog before, KafkaCatalog after) {
        boolean hasJustStarted = before.nextId() == 1;
        if (!hasJustStarted && before.nextId() / IDS_PER_RENEWAL != after.nextId() / IDS_PER_RENEWAL) {
            calls.execute(() -> {
                appender.renewProducers();
                readers.renewConsumers();
                cluster.renewAdmins();
            });
        }
    }

    private Broker asBroker(boolean declares) {
        SubscriptionInspector inspector = new SubscriptionInspector(
                cluster, topology, progressTopic, appender, consumed, loop, truncations, clock);
        Function<LogReader, KafkaReports> reports = reader -> new KafkaReports(inspector, cluster, reader, publisher);
        Admin admin = new KafkaAdmin(
                calls,
                readingCalls,
                ownership,
                inspector,
                reports,
                new Redriver(inspector, cluster, topology, appender),
                new OperatorDeadLetters(inspector, topology, deadLetters),
                new Pauser(topology, progressTopic, loop, clock));
        StateStore state = new KafkaStateStore(calls, stateTopic, publisher, budget, () -> {}, changes -> {
            stateWriter.begin();
            stateWriter.commit(changes);
        });
        return new KafkaBroker(
                this,
                declares,
                calls,
                readingCalls,
                new CatalogCalls(calls, topology, loop),
                publisher,
                consumed,
                reports,
                new Seeker(inspector, cluster, topology, truncations, loop),
                elections,
                new KafkaPulls(calls, topology, loop, consumed),
                new KafkaSnapshots(calls, readingCalls, inspector, topology),
                admin,
                state);
    }

    private void every(Duration period, Runnable task) {
        var unused = timers.scheduleWithFixedDelay(guard.guarded(task), 0, period.toMillis(), TimeUnit.MILLISECONDS);
    }
}
