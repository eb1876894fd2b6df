package dev.serai.broker.internal.delivery.local;

import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.delivery.dispatch.DispatchMemory;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * The memory of one subscription's local deliveries. Each one with a {@linkplain SubscriberOptions#depth depth} has an account of
 * its own. So a poll never waits for the messages that its caller holds, and an overdraft belongs to one message. For the
 * delivery thread.
 */
final class MemoryByDepth {

    private final MemoryBudget budget;
    private final SubscriptionHost host;
    private final DispatchMemory atZero;

    /** For the next message of each greater depth, while that holds memory or waits for it. */
    private final Map<Integer, DispatchMemory> deeper = new HashMap<>();

    private final Set<DispatchMemory> ofPolledMessages = new HashSet<>();

    MemoryByDepth(MemoryBudget budget, SubscriptionHost host) {
        this.budget = budget;
        this.host = host;
        atZero = newMemory(0);
    }

    /** The memory for the next message at a depth. */
    DispatchMemory at(int depth) {
        return depth == 0 ? atZero : deeper.computeIfAbsent(depth, this::newMemory);
    }

    /** Uses what was reserved {@link #at} a depth for a message, and returns what to pass to {@link #free}. */
    DispatchMemory use(int depth, long bytes) {
        DispatchMemory memory = at(depth);
        memory.use(bytes);
        if (depth > 0) {
            memory.releaseUnused();
            deeper.remove(depth);
            ofPolledMessages.add(memory);
        }
        return memory;
    }

    void free(DispatchMemory memory, long bytes) {
        memory.free(bytes);
        if (ofPolledMessages.remove(memory)) {
            memory.releaseUnused();
        }
    }

    void beginDispatch() {
        atZero.beginDispatch();
        deeper.values().forEach(DispatchMemory::beginDispatch);
    }

    /** See {@link DispatchMemory#endDispatch}. */
    long endDispatch(boolean reading) {
        long wake = atZero.endDispatch(reading);
        for (DispatchMemory memory : deeper.values()) {
            wake = Math.min(wake, memory.endDispatch(reading));
        }
        deeper.values().removeIf(DispatchMemory::isEmpty);
        return wake;
    }

    void clear() {
        atZero.clear();
        deeper.values().forEach(DispatchMemory::clear);
        ofPolledMessages.forEach(DispatchMemory::clear);
        ofPolledMessages.clear();
    }

    private DispatchMemory newMemory(int depth) {
        return new DispatchMemory(budget.newAccountAtDepth(MemoryUse.DELIVERY, depth), host);
    }
}
