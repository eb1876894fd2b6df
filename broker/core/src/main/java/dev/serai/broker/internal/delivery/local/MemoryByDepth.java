package dev.serai.broker.internal.delivery.local;

import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.delivery.dispatch.DispatchMemory;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.HashMap;
import java.util.Map;

/**
 * The memory of one subscription's local deliveries. Each {@linkplain SubscriberOptions#depth depth} has an account of its own, so
 * a poll never waits for the messages that its caller holds. For the delivery thread.
 */
final class MemoryByDepth {

    private final MemoryBudget budget;
    private final SubscriptionHost host;
    private final DispatchMemory atZero;

    /** Only the depths that hold memory or wait for it. */
    private final Map<Integer, DispatchMemory> deeper = new HashMap<>();

    MemoryByDepth(MemoryBudget budget, SubscriptionHost host) {
        this.budget = budget;
        this.host = host;
        atZero = newMemory(0);
    }

    DispatchMemory at(int depth) {
        return depth == 0 ? atZero : deeper.computeIfAbsent(depth, this::newMemory);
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
    }

    private DispatchMemory newMemory(int depth) {
        return new DispatchMemory(budget.newAccountAtDepth(MemoryUse.DELIVERY, depth), host);
    }
}
