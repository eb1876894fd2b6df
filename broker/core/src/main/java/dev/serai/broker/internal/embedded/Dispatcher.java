package dev.serai.broker.internal.embedded;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.state.Lease;
import dev.serai.broker.internal.delivery.state.SubscriptionState;
import dev.serai.broker.internal.embedded.log.Chunk;
import java.util.ArrayList;
import java.util.List;

/** Shares one subscription's messages among its takers, one each in turn. */
final class Dispatcher {

    /** Bounds one round's reading past blocked ordering keys. */
    private static final int READS_PER_ROUND = 8192;

    private static final long BYTES_PER_ROUND = 16 << 20;

    private final LiveSubscription subscription;

    /** Carries over between rounds, so that messages which come one at a time are shared too. */
    private long turn;

    Dispatcher(LiveSubscription subscription) {
        this.subscription = subscription;
    }

    /** Leases as much as there is room for, and returns when to do so again if nothing else happens. */
    long dispatch(long now) {
        SubscriptionState state = subscription.state();
        subscription.local().beginDispatch(state.hasSuspects());
        boolean more = false;
        try {
            more = share(takers(), state, now);
        } catch (BrokerException unreadable) {
            subscription.cannotRead(unreadable);
        }
        subscription.local().endDispatch();
        subscription.streams().forEach(PullStream::endDispatch);
        // A retry that is already due waits for room, and whatever makes room dispatches again.
        long retry = state.nextRetryMillis() > now ? state.nextRetryMillis() : Long.MAX_VALUE;
        return more ? now : Math.min(retry, state.nextDeadlineMillis());
    }

    private List<Taker> takers() {
        List<Taker> takers = new ArrayList<>();
        takers.add(subscription.local());
        for (PullStream stream : subscription.streams()) {
            if (stream.request() != null) {
                takers.add(stream.request());
            }
        }
        takers.removeIf(taker -> !taker.hasRoom());
        return takers;
    }

    /** Tells whether it stopped only because it had read enough for one round. */
    private boolean share(List<Taker> takers, SubscriptionState state, long now) {
        long lastChunk = NONE;
        long bytes = 0;
        for (int reads = 0; reads < READS_PER_ROUND && bytes < BYTES_PER_ROUND; reads++) {
            long offset = takers.isEmpty() ? NONE : state.next(now);
            if (offset == NONE) {
                return false;
            }
            Chunk chunk;
            try {
                chunk = subscription.topic().log().chunkAt(offset);
            } catch (BrokerException unreadable) {
                if (state.returnToUnread(offset)) {
                    continue;
                }
                throw unreadable;
            }
            bytes += chunk.header().first() == lastChunk ? 0 : chunk.header().bytes();
            lastChunk = chunk.header().first();
            Taker taker = takers.get((int) (turn % takers.size()));
            if (!taker.hasRoom() || !taker.accepts(chunk.sizeOf(offset), state.hasSuspects())) {
                takers.remove(taker);
                continue;
            }
            Lease lease = state.take(offset, subscription.orderingKey(chunk, offset), now);
            if (lease != null) {
                taker.take(lease, chunk);
                turn++;
            }
        }
        return true;
    }
}
