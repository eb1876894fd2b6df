package dev.serai.server.transport;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.server.api.Limits;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.api.Statuses;
import dev.serai.server.api.Workers;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** All the calls that a server has open. It limits their number, shares memory among them, and watches their timers. */
public final class CallRegistry implements AutoCloseable {

    /** One call may be open for each this many bytes of the budget. An idle call takes about half as much. */
    private static final int BUDGET_BYTES_PER_CALL = 8 << 10;

    /** A connection with fewer open calls than this is not the cause of an overload. */
    private static final int FEW_CALLS = 8;

    private static final long TICK_MILLIS = 1_000;

    private final MemoryBudget budget;
    private final ServerTimeouts timeouts;
    private final RequestMemory memory;
    private final Workers workers = new Workers("serai-request", 2, 2);
    private final Set<Call> open = ConcurrentHashMap.newKeySet();
    private final Multiset<String> connections = ConcurrentHashMultiset.create();
    private final ThreadGuard guard = new ThreadGuard("The server", failure -> {});
    private final Thread timer = ThreadGuard.daemon("serai-call-timer", guard.guarded(this::watchTimers));
    private volatile boolean closed;

    /** Close it after the HTTP server. */
    public CallRegistry(MemoryBudget budget, ServerTimeouts timeouts) {
        this.budget = budget;
        this.timeouts = timeouts;
        memory = new RequestMemory(budget);
        timer.start();
    }

    /**
     * Starts a call, on its stream's event loop.
     *
     * @throws BrokerException with {@code UNAVAILABLE} if too many are open
     */
    public Call open(HttpStream stream, RequestFormat format) {
        BrokerException failure = guard.failure();
        if (failure != null) {
            throw failure;
        }
        // Part of each limit is kept for acks and for quiet clients, so that a flood cannot lock them out.
        boolean hasPriority =
                format.kind() == RequestFormat.Kind.OTHER || connections.count(stream.connection()) < FEW_CALLS;
        long limit = Math.max(budget.capacity() / BUDGET_BYTES_PER_CALL, 2L * Limits.MAX_CALLS_PER_CONNECTION);
        if (open.size() >= (hasPriority ? limit : limit * 3 / 4)) {
            throw Statuses.overloaded("The server has too many open calls");
        }
        Call call = new Call(stream, format, hasPriority, memory, workers, timeouts, this::remove);
        open.add(call);
        connections.add(call.connection());
        call.start();
        return call;
    }

    /** Why it refuses every call, if its timer's thread has failed. */
    public @Nullable BrokerException failure() {
        return guard.failure();
    }

    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(timer);
        workers.close();
        // An event loop that stops drops its last tasks, and a call that waited for one would keep its memory.
        open.forEach(Call::close);
    }

    private void remove(Call call) {
        open.remove(call);
        connections.remove(call.connection());
    }

    private void watchTimers() {
        while (!closed) {
            long now = timeouts.clock().elapsedMillis();
            open.forEach(call -> call.checkTimers(now));
            timeouts.clock().parkUntil(now + TICK_MILLIS);
        }
    }
}
