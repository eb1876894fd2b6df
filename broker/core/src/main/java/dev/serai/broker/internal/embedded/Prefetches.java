package dev.serai.broker.internal.embedded;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.prefetch.Prefetch;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;

/** Each subscription's {@link Prefetch}. They outlive an engine, so that subscribers survive a reopening of the store. */
final class Prefetches {

    private final EventLoop loop;
    private final Map<Long, Prefetch> bySubscription = new HashMap<>();

    Prefetches(EventLoop loop) {
        this.loop = loop;
    }

    Prefetch of(long subscriptionId) {
        return bySubscription.computeIfAbsent(
                subscriptionId, id -> new Prefetch(new EngineOwner(id, loop), loop.clock(), loop.callbacks()));
    }

    void deleted(long subscriptionId) {
        bySubscription.remove(subscriptionId);
    }

    /** Catches up with a deletion or creation whose commit failed, and may or may not have reached the disk. */
    void failUnless(LongPredicate exists) {
        for (long id : List.copyOf(bySubscription.keySet())) {
            if (!exists.test(id)) {
                of(id).fail(new BrokerException(Code.NOT_FOUND, "The subscription was deleted."));
                deleted(id);
            }
        }
    }

    void failAll(BrokerException why) {
        bySubscription.values().forEach(prefetch -> prefetch.fail(why));
    }

    void resetAll() {
        bySubscription.values().forEach(Prefetch::reset);
    }
}
