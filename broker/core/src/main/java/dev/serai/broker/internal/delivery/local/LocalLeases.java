package dev.serai.broker.internal.delivery.local;

import com.google.common.primitives.Longs;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.rpc.Code;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.deduplication.DeduplicationClaims;
import dev.serai.broker.internal.deduplication.DeduplicationKey;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.dispatch.DispatchTarget;
import dev.serai.broker.internal.delivery.partition.Outcome;
import dev.serai.broker.internal.delivery.partition.OutstandingMessage;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.delivery.state.Attempts;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.message.StoredMessage;
import dev.serai.broker.internal.outage.ConsumerPauses;
import dev.serai.broker.internal.outage.OutageReport;
import dev.serai.broker.internal.rules.PushRules;
import dev.serai.broker.internal.time.ClockReading;
import dev.serai.broker.spi.LogEntry;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The leases of one subscription that consumers in this JVM hold. It fills their {@link Prefetch} queue, and carries what
 * they do back to the partitions. For the delivery thread, except where a method says otherwise.
 */
public final class LocalLeases implements DispatchTarget {

    /** Roughly what the objects of one delivery take on the heap, beyond its message's bytes. */
    private static final int OVERHEAD_BYTES = 512;

    /** How long a consumer that has asked for a message has to start it, however short memory is. */
    private static final long START_MILLIS = 5_000;

    private final SubscriptionHost host;
    private final IsolationSlot isolation;
    private final Executor callbacks;
    private final Prefetch prefetch;
    private final HandedOverDeliveries handedOver;
    private final MemoryByDepth memory;
    private final ConsumerPauses pauses;

    /** What this dispatch has leased so far. */
    private final Map<SubscriptionPartition, List<LocalDelivery>> taken = new LinkedHashMap<>();

    /** Made when a consumer first claims a key. */
    private @Nullable DeduplicationClaims<LocalDelivery> claims;

    private Prefetch.Room room = new Prefetch.Room(0, 0, false, 0);
    private int count;
    private long bytes;
    private long suspectAdmissionMillis;
    private long nextProbeMillis;
    private long lastTakenMillis;

    /** How often a delivery has its message in memory. A push has it in its request too. */
    private int copies;

    /** Whether it held more than its part of the memory budget when this dispatch began. */
    private boolean overShare;

    /** How often all deliveries have become void. */
    private int resets;

    public LocalLeases(
            SubscriptionHost host,
            IsolationSlot isolation,
            MemoryBudget budget,
            BrokerClock clock,
            Executor callbacks) {
        this.host = host;
        this.isolation = isolation;
        this.callbacks = callbacks;
        prefetch = new Prefetch(this::subscribersChanged, this::wanted, clock, callbacks);
        pauses = new ConsumerPauses(clock);
        handedOver = new HandedOverDeliveries(prefetch, this::markEnded);
        memory = new MemoryByDepth(budget, host);
    }

    /** Adds a subscriber. It is passed to {@code onClose} when its user closes it. */
    public Subscriber attach(SubscriberOptions options, Consumer<Subscriber> onClose) {
        return prefetch.attach(options, pauses.of(host.settings().getName(), options), onClose);
    }

    /** The full name of the subscription of a delivery in this JVM. Safe from any thread. */
    public static String subscriptionOf(Delivery delivery) {
        return local(delivery).leases().host.settings().getName();
    }

    /**
     * Runs a listener once a delivery in this JVM is settled, past its lease or void. Safe from any thread. The listener
     * must not block, and may run twice.
     */
    public static void whenEnded(Delivery delivery, Runnable listener) {
        local(delivery).whenEnded(listener);
    }

    private static LocalDelivery local(Delivery delivery) {
        if (delivery instanceof LocalDelivery local) {
            return local;
        }
        throw new BrokerException(
                Code.INVALID_ARGUMENT, "Message " + delivery.messageId() + " was delivered by another broker.");
    }

    /** Whether a delivery is one of these leases, and its consumer can still settle it. */
    public boolean isUnsettled(Delivery delivery) {
        return delivery instanceof LocalDelivery local
                && local.belongsTo(this)
                && isCurrent(local)
                && prefetch.startedAt(local).isPresent();
    }

    /**
     * Acks a delivery that was {@linkplain #isUnsettled unsettled} earlier in this command. If its consumer has settled
     * it since, that comes later on this thread, and has no effect.
     */
    public void ack(Delivery delivery) {
        LocalDelivery local = (LocalDelivery) delivery;
        prefetch.end(local, Outcome.ACK);
        settle(local, Outcome.ACK);
        host.requestDispatch();
    }

    /** The number of open subscribers. */
    public int subscribers() {
        return prefetch.subscriberCount();
    }

    /** Whether any subscriber is open and not paused. */
    public boolean hasActiveSubscriber() {
        return prefetch.hasActiveSubscriber();
    }

    /** The longest of the outages for which active subscribers have paused. */
    public Optional<OutageReport> outage(ClockReading at) {
        return prefetch.outage(at);
    }

    /** Whether a consumer stands idle because the memory budget has no room for its next message. */
    public boolean waitsForMemory() {
        return memory.at(room.depth()).isWaiting() && prefetch.hasActiveSubscriber();
    }

    public void beginDispatch(boolean hasSuspects) {
        if (host.isPaused()) {
            prefetch.takeBack(delivery -> true).forEach(this::takeBack);
        }
        nextProbeMillis = prefetch.allowProbes();
        memory.beginDispatch();
        long excess = memory.at(0).excess();
        overShare = excess > 0;
        if (overShare) {
            prefetch.takeBackLast(excess, host.now() - lastTakenMillis < START_MILLIS ? 1 : 0)
                    .forEach(this::takeBack);
            memory.at(0).releaseUnused();
        }
        copies = PushRules.pushes(host.settings()) ? 2 : 1;

        // A suspect waits for a consumer that is idle. Deferred acks make room only once a round runs.
        room = prefetch.room(hasSuspects || overShare || host.defersCommands());
        suspectAdmissionMillis = Long.MAX_VALUE;
    }

    @Override
    public boolean hasRoom() {
        return isWithinFlowControl()
                && (!overShare || hasIdleConsumer())
                && memory.at(nextDepth()).mayHaveRoom(hasIdleConsumer());
    }

    /** Whether the limits of its subscribers allow another message. */
    public boolean isWithinFlowControl() {
        return count < room.messages() && bytes < room.bytes();
    }

    @Override
    public boolean accepts(SubscriptionPartition from, LogEntry entry, long now) {
        return mayStartNext(from, now) && memory.at(nextDepth()).reserve(memoryFor(entry), hasIdleConsumer());
    }

    /** Whether a consumer had asked for a message and found none, when the last dispatch began. */
    public boolean hasIdleConsumer() {
        return room.wanted() && taken.isEmpty();
    }

    /** The first message of a dispatch is for the deepest idle consumer, which cannot wait for those at a lesser depth. */
    private int nextDepth() {
        return hasIdleConsumer() ? room.depth() : 0;
    }

    private long memoryFor(LogEntry entry) {
        return (long) copies * entry.size() + OVERHEAD_BYTES;
    }

    /** A suspect's lease is its stored attempt, so it is taken only when a consumer will start it at once. */
    private boolean mayStartNext(SubscriptionPartition from, long now) {
        Attempts suspect = from.nextSuspect();
        if (suspect == null || !room.wanted()) {
            return suspect == null;
        }
        long admission = isolation.admissionMillis(from, suspect.failures() + 1, host, now);
        if (admission > now) {
            suspectAdmissionMillis = Math.min(suspectAdmissionMillis, admission);
        }
        return admission <= now;
    }

    @Override
    public void take(OutstandingMessage message, LogEntry entry, long now) {
        StoredMessage copy = entry.message();
        int depth = nextDepth();
        long memoryBytes = memoryFor(entry);
        LocalDelivery delivery = new LocalDelivery(
                this, prefetch, message, copy, memory.use(depth, memoryBytes), memoryBytes, depth, resets);
        lastTakenMillis = now;
        message.holdBy(delivery, copy);
        count++;
        bytes += message.size();
        if (delivery.isCrashSuspect()) {
            isolation.enter(delivery, now);
        }
        taken.computeIfAbsent(message.partition(), unused -> new ArrayList<>()).add(delivery);
    }

    /** Queues what was taken, once the backend allows it. Returns when to dispatch again if nothing else happens. */
    public long endDispatch(long now, boolean reading) {
        boolean dueAtOnce = false;
        if (memory.at(0).wasRefused()) {
            // Memory is waited for only once a consumer is idle, so the queue must report that. One may be idle
            // already.
            room = prefetch.room(true);
            dueAtOnce = hasIdleConsumer();
        }
        long wake = Math.min(memory.endDispatch(reading), dueAtOnce ? now : suspectAdmissionMillis);

        taken.forEach((partition, deliveries) -> host.beforeStart(
                partition.id(),
                deliveries.stream().anyMatch(LocalDelivery::isCrashSuspect),
                () -> enqueue(deliveries)));
        taken.clear();
        return Longs.min(wake, nextProbeMillis, renewHandedOver(now));
    }

    /** Extends the leases that were handed over and need it, and returns when to do so again. */
    @CanIgnoreReturnValue
    public long renewHandedOver(long now) {
        return handedOver.renew(now);
    }

    /**
     * Takes back what has not started of a partition that this process is giving up.
     *
     * @param nextOwner see {@link HandedOverDeliveries}; null if what has started is not to be handed over
     */
    public void leave(SubscriptionPartition partition, @Nullable Consumer<PartitionCommand> nextOwner, long now) {
        prefetch.takeBack(delivery -> delivery.partition().equals(partition)).forEach(this::takeBack);
        for (OutstandingMessage message : List.copyOf(partition.outstanding())) {
            if (message.holder() instanceof LocalDelivery delivery) {
                if (delivery.stage == LocalDelivery.Stage.LEASED) {
                    takeBack(delivery);
                } else if (nextOwner != null) {
                    handedOver.add(delivery, nextOwner, now);
                }
            }
        }
    }

    /** The present subscribers will start nothing more, and are told why. What has started stays on lease. */
    public void fail(BrokerException why) {
        prefetch.fail(why);
        takeBackIfUnwanted();
    }

    /** For the broker's close. Duplicates that wait for a deduplication key go back, or they would be left as suspects. */
    public void stop() {
        if (claims != null) {
            claims.removeDuplicates().forEach(this::takeBack);
        }
        memory.clear();
    }

    /** Tells the {@linkplain #whenEnded listeners} of a partition's deliveries that none of them can be settled any more. */
    public void reportEnds(SubscriptionPartition partition) {
        for (OutstandingMessage message : partition.outstanding()) {
            if (message.holder() instanceof LocalDelivery delivery) {
                delivery.reportEnd();
            }
        }
    }

    /** Makes every delivery void, because the partitions that leased them are gone. */
    public void reset() {
        resets++;
        prefetch.reset();
        taken.clear();
        handedOver.clear();
        claims = null;
        count = 0;
        bytes = 0;
        memory.clear();
        isolation.leave(delivery -> delivery.belongsTo(this));
    }

    /** On any thread: a subscriber came, went, paused or resumed. */
    private void subscribersChanged() {
        host.submit(() -> {
            takeBackIfUnwanted();
            host.consumersChanged();
        });
    }

    /** On a consumer's thread: it found the queue empty. */
    private void wanted() {
        host.submit(host::requestDispatch);
    }

    /** On a consumer's thread: it has ended a delivery. */
    void settled(LocalDelivery delivery, Outcome outcome) {
        // An ack that frees no key only makes room, which can wait until the consumers run out of messages and say so.
        if (host.defersCommands()
                && outcome.kind() == Outcome.Kind.ACK
                && !host.settings().getEnableMessageOrdering()
                && prefetch.hasUnstarted()) {
            host.defer(() -> settle(delivery, outcome));
        } else {
            host.submit(() -> settle(delivery, outcome));
        }
    }

    /** On a consumer's thread. See {@link Delivery#claim}. */
    CompletableFuture<Boolean> claim(LocalDelivery delivery, DeduplicationKey key) {
        CompletableFuture<Boolean> answer = new CompletableFuture<>();
        Consumer<BrokerException> refuse = why -> callbacks.execute(() -> answer.completeExceptionally(why));
        host.submit(
                () -> {
                    try {
                        boolean claimed = tryClaim(delivery, key);
                        host.afterRound(() -> callbacks.execute(() -> answer.complete(claimed)));
                    } catch (BrokerException refusal) {
                        refuse.accept(refusal);
                    }
                },
                refuse);
        return answer;
    }

    /** The partition has ended a lease. If the consumer did not ask for that, it can no longer settle the delivery. */
    void leaseEnded(LocalDelivery delivery, boolean acked) {
        if (isCurrent(delivery) && delivery.stage != LocalDelivery.Stage.HANDED_OVER) {
            prefetch.revoke(delivery);
            markEnded(delivery);
            releaseKey(delivery, acked);
        }
    }

    private boolean isCurrent(LocalDelivery delivery) {
        return delivery.resets == resets && delivery.stage != LocalDelivery.Stage.ENDED;
    }

    private void enqueue(List<LocalDelivery> deliveries) {
        if (host.isPaused()) {
            // The pause came while their leases were being stored.
            deliveries.forEach(this::takeBack);
        }
        deliveries.removeIf(delivery -> !isCurrent(delivery));
        deliveries.forEach(delivery -> delivery.stage = LocalDelivery.Stage.QUEUED);
        prefetch.add(deliveries);
        takeBackIfUnwanted();
    }

    private void takeBackIfUnwanted() {
        prefetch.takeBackIfUnwanted().forEach(this::takeBack);
    }

    private void takeBack(LocalDelivery delivery) {
        settle(delivery, Outcome.TAKEN_BACK);
    }

    private void settle(LocalDelivery delivery, Outcome outcome) {
        if (!isCurrent(delivery)) {
            return;
        }
        boolean wasHandedOver = delivery.stage == LocalDelivery.Stage.HANDED_OVER;
        markEnded(delivery);
        if (wasHandedOver) {
            handedOver.settle(delivery, outcome);
        } else {
            delivery.outstanding().setStartedAtMillis(delivery.startedAtMillis());
            delivery.partition().settle(delivery.outstanding(), outcome, host.now());
        }
        releaseKey(delivery, outcome.kind() == Outcome.Kind.ACK);
    }

    private void markEnded(LocalDelivery delivery) {
        delivery.stage = LocalDelivery.Stage.ENDED;
        delivery.reportEnd();
        count--;
        bytes -= delivery.size();
        memory.free(delivery.memory, delivery.memoryBytes);
        if (delivery.isCrashSuspect()) {
            isolation.leave(delivery::equals);
        }
    }

    private void releaseKey(LocalDelivery delivery, boolean processed) {
        if (claims != null) {
            for (LocalDelivery duplicate : claims.release(delivery, processed)) {
                settle(duplicate, processed ? Outcome.DUPLICATE : Outcome.TAKEN_BACK);
            }
        }
    }

    private boolean tryClaim(LocalDelivery delivery, DeduplicationKey key) {
        if (claims == null) {
            claims = new DeduplicationClaims<>(host.processedKeys());
        }
        if (!isCurrent(delivery)) {
            return false;
        }
        if (!claims.tryClaim(delivery, key)) {
            if (prefetch.end(delivery)) {
                claims.addDuplicate(delivery, key);
            }
            return false;
        }
        boolean processed = claims.isProcessed(key).join();
        if (processed && prefetch.end(delivery)) {
            settle(delivery, Outcome.DUPLICATE);
        }
        return !processed;
    }
}
