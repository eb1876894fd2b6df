package dev.serai.kafka.group;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.ImmutableLongArray;
import com.google.pubsub.v1.Subscription;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.deduplication.ProcessedKeyStore;
import dev.serai.broker.internal.delivery.ConsumerSummary;
import dev.serai.broker.internal.delivery.SubscriptionRuntime;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.delivery.local.IsolationSlot;
import dev.serai.broker.internal.delivery.partition.DeliveryCounters;
import dev.serai.broker.internal.log.SummarizingLogger;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.rules.ServingRules;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.broker.spi.SubscriptionHost;
import dev.serai.kafka.client.KafkaCluster;
import dev.serai.kafka.client.KafkaFailures;
import dev.serai.kafka.fetch.FetchAccount;
import dev.serai.kafka.publish.DeadLetterPublisher;
import dev.serai.kafka.record.PostedCommand;
import dev.serai.kafka.record.SubscriptionEntry;
import dev.serai.kafka.record.TopicEntry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * A subscription that has, or has had, consumers on this node. It hosts their delivery runtime, and has the node take a
 * share of the partitions while they want messages. For the delivery thread, except where noted.
 */
final class ConsumedSubscription implements SubscriptionHost {

    private final Logger log = SummarizingLogger.of(ConsumedSubscription.class);

    /** A route that restarts should not cost two rebalances. */
    private static final long SUBSCRIBER_LINGER_MILLIS = 2_000;

    /** A unary pull's stream lasts for one batch, and its client is likely to be back. */
    private static final long PULL_LINGER_MILLIS = 10_000;

    /** How long a pull that will not wait for messages still waits for the node to join and to read. */
    private static final Duration PULL_CATCH_UP = Duration.ofSeconds(10);

    private record CatchUp(ImmutableLongArray ends, CompletableFuture<Boolean> done) {}

    private final TopicEntry topic;
    private final ConsumedSubscriptions subscriptions;
    private final DeliveryLoop loop;
    private final KafkaCluster cluster;
    private final NodeGroup group;
    private final PartitionClaimer claimer;
    private final ReadMemory readMemory;
    private final BrokerClock clock;
    private final Executor threads;
    private final SubscriptionRuntime runtime;
    private final DeadLetterMover deadLetters;
    private final List<CatchUp> catchUps = new ArrayList<>();
    private volatile SubscriptionEntry entry;
    private @Nullable GroupAssignment assignment;
    private boolean hasActiveSubscriber;
    private int pullStreams;
    private long stayUntil = Long.MIN_VALUE;
    private long rejoinAt = Long.MIN_VALUE;

    ConsumedSubscription(
            SubscriptionEntry entry,
            TopicEntry topic,
            ConsumedSubscriptions subscriptions,
            DeliveryLoop loop,
            KafkaCluster cluster,
            NodeGroup group,
            PartitionClaimer claimer,
            DeadLetterPublisher deadLetterPublisher,
            IsolationSlot isolation,
            MemoryBudget budget,
            BrokerClock clock,
            Executor threads) {
        this.entry = entry;
        this.topic = topic;
        this.subscriptions = subscriptions;
        this.loop = loop;
        this.cluster = cluster;
        this.group = group;
        this.claimer = claimer;
        this.clock = clock;
        this.threads = threads;
        runtime = new SubscriptionRuntime(this, isolation, budget, clock, threads);
        readMemory = new ReadMemory(new FetchAccount(budget));
        deadLetters = new DeadLetterMover(
                this, topic, deadLetterPublisher, moved -> subscriptions.addDeadLetter(this.entry, moved));
    }

    @Override
    public Subscription settings() {
        return entry.settings();
    }

    @Override
    public boolean isPaused() {
        return entry.pausedSince() != null;
    }

    @Override
    public long now() {
        return clock.elapsedMillis();
    }

    @Override
    public void submit(Runnable command) {
        loop.submit(() -> run(command));
    }

    @Override
    public void submit(Runnable command, Consumer<BrokerException> onFailure) {
        var unused = loop.run(() -> run(command)).exceptionally(why -> {
            onFailure.accept(KafkaFailures.of(why));
            return null;
        });
    }

    @Override
    public boolean defersCommands() {
        return true;
    }

    /** The command waits for a {@link ConsumedSubscriptions#TICK} at most. */
    @Override
    public void defer(Runnable command) {
        loop.defer(() -> run(command));
    }

    @Override
    public void requestDispatch() {
        subscriptions.requestDispatch(this);
    }

    /** A client lease that a crash makes the next owner forget only means that its message comes again. */
    @Override
    public void afterRound(Runnable action) {
        action.run();
    }

    @Override
    public void beforeStart(PartitionId partition, boolean suspect, Runnable start) {
        requireNonNull(owned(partition)).beforeStart(suspect, start);
    }

    @Override
    public ProcessedKeyStore processedKeys() {
        throw KafkaFailures.unsupported("deduplication", "make the consumer idempotent");
    }

    @Override
    public CompletableFuture<?> whenCaughtUp() {
        return CompletableFuture.supplyAsync(() -> cluster.ends(topic), threads)
                .thenCompose(ends -> whenCaughtUp(ends, PULL_CATCH_UP));
    }

    @Override
    public void consumersChanged() {
        if (runtime.pullStreams() < pullStreams) {
            stayUntil = now() + PULL_LINGER_MILLIS;
        }
        boolean hadActiveSubscriber = hasActiveSubscriber;
        hasActiveSubscriber = runtime.hasActiveSubscriber();
        pullStreams = runtime.pullStreams();
        if (hadActiveSubscriber && !hasActiveSubscriber) {
            stayUntil = Math.max(stayUntil, now() + SUBSCRIBER_LINGER_MILLIS);
        }
        subscriptions.reportConsumersSoon();
        requestDispatch();
    }

    /** Safe from any thread. */
    SubscriptionEntry entry() {
        return entry;
    }

    TopicEntry topic() {
        return topic;
    }

    SubscriptionRuntime runtime() {
        return runtime;
    }

    DeliveryCounters counters() {
        return runtime.counters();
    }

    ReadMemory readMemory() {
        return readMemory;
    }

    ConsumerSummary summary(ClockReading at) {
        ConsumerSummary summary = runtime.summary(at);
        return readMemory.holdsUpConsumer() ? summary.waitingForMemory() : summary;
    }

    Collection<OwnedPartition> owned() {
        return assignment == null ? List.of() : assignment.owned();
    }

    @Nullable
    OwnedPartition owned(PartitionId partition) {
        return assignment == null ? null : assignment.find(partition);
    }

    /** Safe from any thread. Completes once what this node owns has been read up to these ends, or at the timeout. */
    CompletableFuture<Boolean> whenCaughtUp(ImmutableLongArray ends, Duration timeout) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        submit(() -> catchUps.add(new CatchUp(ends, done)));
        return done.completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** Applies a command to a partition, on whichever node owns that. If it is lost, the message comes again. */
    void send(PartitionId partition, PartitionCommand command) {
        var unused = subscriptions.route(new PostedCommand(partition, command));
    }

    /** Safe from any thread. Kafka has refused something that delivery needs, which is tried again. */
    void refused(BrokerException why) {
        // Any other failure concerns the whole node, whose health tells of it.
        if (why.code() == Code.PERMISSION_DENIED || why.code() == Code.FAILED_PRECONDITION) {
            submit(() -> runtime.failConsumers(why));
        }
    }

    /** Follows a change of the catalog. */
    void update(SubscriptionEntry changed) {
        SubscriptionEntry before = entry;
        if (changed.generation() != before.generation()) {
            restart();
        }
        entry = changed;
        if (!Objects.equals(changed.pausedSince(), before.pausedSince())) {
            requestDispatch();
        }
        if (!runtime.settingsChanged(before.settings())) {
            leave(true);
        }
    }

    void deleted() {
        restart();
        runtime.failConsumers(ServingRules.deleted(settings()));
        leave(true);
    }

    void progressChanged(PartitionId partition) {
        if (assignment != null) {
            assignment.progressChanged(partition);
            requestDispatch();
        }
    }

    /**
     * Does what is due, and leases what there is room for.
     *
     * @param ownershipProven whether the node is sure that its partitions are still its own
     * @return when it next needs a round
     */
    long endRound(long now, boolean ownershipProven) {
        try {
            long membershipWake = keepMembership(now);
            runtime.handleOverdueLeases(now);
            boolean mayLease = ownershipProven && !deadLetters.isFull();
            long deliveryWake = runtime.dispatch(now, mayLease);
            if (readMemory.dispatched(mayLease && runtime.hasIdleConsumer(), runtime.waitsForMemory())) {
                deliveryWake = now;
            }
            owned().forEach(partition -> partition.reader().adjustFetches());
            boolean idle = deliveryWake > now;
            catchUps.removeIf(catchUp -> catchUp.done().isDone()
                    || (idle
                            && (assignment == null || assignment.hasCaughtUp(catchUp.ends()))
                            && catchUp.done().complete(true)));
            return Math.min(membershipWake, deliveryWake);
        } catch (RuntimeException e) {
            recover(e);
            return rejoinAt;
        }
    }

    /** For the node's close. */
    void stop() {
        runtime.stop(KafkaFailures.closed());
        leave(false);
    }

    /** The node has gone down. Memory may be wrong, so nothing is stored. */
    void fail(BrokerException why) {
        runtime.stop(why);
        restart();
    }

    private void run(Runnable command) {
        requestDispatch();
        try {
            command.run();
        } catch (RuntimeException e) {
            recover(e);
        }
    }

    private long keepMembership(long now) {
        boolean wanted = hasActiveSubscriber || pullStreams > 0;
        if (wanted && assignment == null) {
            if (now < rejoinAt) {
                return rejoinAt;
            }
            assignment = new GroupAssignment(this, runtime, deadLetters, claimer, group);
            assignment.join();
        } else if (!wanted && now >= stayUntil) {
            leave(true);
        }
        if (assignment != null) {
            assignment.claimMissing();
        }
        return wanted || assignment == null ? Long.MAX_VALUE : stayUntil;
    }

    private void leave(boolean handOver) {
        if (assignment != null) {
            subscriptions.awaitAtClose(assignment.leave(handOver));
            assignment = null;
        }
    }

    private void restart() {
        runtime.reset();
        if (assignment != null) {
            assignment.restart();
        }
        requestDispatch();
    }

    /** Memory may be wrong now. So after a pause, all is loaded from the stored progress, as by a new owner. */
    private void recover(RuntimeException failure) {
        log.error("Delivery of {} failed, and starts again from its stored progress.", entry.name(), failure);
        runtime.reset();
        if (assignment != null) {
            assignment.restart();
        }
        leave(true);
        rejoinAt = now() + SUBSCRIBER_LINGER_MILLIS;
    }
}
