package dev.serai.broker.internal.delivery.pull;

import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.delivery.dispatch.DispatchMemory;
import dev.serai.broker.internal.delivery.dispatch.DispatchTarget;
import dev.serai.broker.internal.delivery.partition.SubscriptionPartition;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** The open pull streams of one subscription. For the delivery thread. */
public final class PullStreams {

    /** Roughly what the objects of one client lease take on the heap. */
    static final int LEASE_BYTES = 320;

    private final SubscriptionHost host;
    private final MemoryBudget budget;
    private final BrokerClock clock;
    private final Executor callbacks;

    /** For all the client leases of the subscription, which outlive their streams. */
    private final DispatchMemory leaseMemory;

    /** For each stream, whom to tell when it has ended. */
    private final Map<PullStream, Consumer<Pulls.Stream>> open = new LinkedHashMap<>();

    public PullStreams(SubscriptionHost host, MemoryBudget budget, BrokerClock clock, Executor callbacks) {
        this.budget = budget;
        this.host = host;
        this.clock = clock;
        this.callbacks = callbacks;
        leaseMemory = new DispatchMemory(budget.newAccount(MemoryUse.LEASES), host);
    }

    /** Opens a stream. It is passed to {@code onEnd} when it has been closed or has failed. */
    public Pulls.Stream open(FlowControl limits, Consumer<Pulls.Stream> onEnd) {
        DispatchMemory batchMemory = new DispatchMemory(budget.newAccount(MemoryUse.DELIVERY), host);
        PullStream stream = new PullStream(host, clock, callbacks, limits, batchMemory, leaseMemory, this::remove);
        open.put(stream, onEnd);
        host.consumersChanged();
        return stream;
    }

    public int count() {
        return open.size();
    }

    /** Whether the flow control of any stream allows another message. */
    public boolean hasRoom() {
        return open.keySet().stream().anyMatch(stream -> stream.room() > 0);
    }

    /** Whether a client has asked for messages, and has had no answer yet. */
    public boolean haveRequest() {
        return open.keySet().stream().anyMatch(stream -> stream.request() != null);
    }

    /** Whether a client that asks for messages gets none because the memory budget has no room. */
    public boolean waitsForMemory() {
        return open.keySet().stream()
                .anyMatch(stream -> stream.request() != null
                        && (leaseMemory.isWaiting() || stream.batchMemory().isWaiting()));
    }

    public void beginDispatch(List<SubscriptionPartition> partitions) {
        long leases = 0;
        for (SubscriptionPartition partition : partitions) {
            leases += partition.clientLeases();
        }
        leaseMemory.setUsed(leases * LEASE_BYTES);
        leaseMemory.beginDispatch();
        open.keySet().forEach(stream -> stream.batchMemory().beginDispatch());
    }

    /** Adds the requests that wait for messages. */
    public void addRequestsTo(List<DispatchTarget> targets) {
        for (PullStream stream : open.keySet()) {
            PullRequest request = stream.request();
            if (request != null) {
                targets.add(request);
            }
        }
    }

    /**
     * Completes the batches that a dispatch has begun, and has them answered. A damaged message ends its batch.
     *
     * @return when to dispatch again if nothing else happens
     */
    public long endDispatch(long now, boolean reading, Consumer<BrokerException> onDamage) {
        long wake = Long.MAX_VALUE;
        for (PullStream stream : List.copyOf(open.keySet())) {
            PullRequest request = stream.request();
            if (request != null && request.isAnswerable()) {
                try {
                    request.addRuns(now);
                } catch (BrokerException unreadable) {
                    onDamage.accept(unreadable);
                }
                stream.answerAfterRound(request);
            }
            wake = Math.min(wake, stream.batchMemory().endDispatch(reading));
        }
        return Math.min(wake, leaseMemory.endDispatch(reading));
    }

    /** The partitions are gone, and their leases with them. */
    public void forgetLeases() {
        leaseMemory.clear();
    }

    /** The present streams will get nothing more, and are told why. Their leases run on. */
    public void fail(BrokerException why) {
        for (PullStream stream : List.copyOf(open.keySet())) {
            stream.fail(why);
            remove(stream);
        }
    }

    private void remove(PullStream stream) {
        Consumer<Pulls.Stream> onEnd = open.remove(stream);
        if (onEnd != null) {
            stream.batchMemory().clear();
            onEnd.accept(stream);
            host.consumersChanged();
        }
    }
}
