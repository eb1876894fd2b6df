package dev.serai.broker.internal.delivery.dispatch;

import dev.serai.broker.internal.memory.MemoryAccount;
import dev.serai.broker.internal.memory.Reservation;
import dev.serai.broker.spi.SubscriptionHost;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link DispatchTarget} holds of the memory budget. For the delivery thread, which never waits for memory: the
 * target refuses the message, and its subscription is dispatched again once the memory is there.
 *
 * <p>All threads share the budget's lock. So this grows in steps, and gives memory back only around a dispatch.
 */
public final class DispatchMemory {

    private static final long LARGEST_STEP_BYTES = 256 << 10;

    /** How long memory that it has waited for is kept while the backend reads the message again. */
    private static final long REREAD_MILLIS = 2_000;

    private final MemoryAccount account;
    private final SubscriptionHost host;
    private Reservation reservation;
    private long reserved;
    private long used;
    private @Nullable CompletableFuture<?> growth;
    private long growthBytes;
    private long keepGrowthUntilMillis = Long.MIN_VALUE;

    /** Whether the budget has refused it in this dispatch. It then asks again only for a consumer that is idle. */
    private boolean refused;

    public DispatchMemory(MemoryAccount account, SubscriptionHost host) {
        this.account = account;
        this.host = host;
        reservation = account.newReservation();
    }

    /** Gives back what has been freed since the last dispatch, so that others get their turn, and takes up what was granted. */
    public void beginDispatch() {
        if (host.now() >= keepGrowthUntilMillis) {
            releaseUnused();
        }
        if (growth != null && growth.isDone()) {
            growth = null;
            reserved += growthBytes;
            keepGrowthUntilMillis = host.now() + REREAD_MILLIS;
        }
    }

    /** Whether to read a message for it. That would be in vain while it waits for memory. */
    public boolean mayHaveRoom(boolean needed) {
        return reserved > used || mayAsk(needed);
    }

    /**
     * Whether it has this much more to {@link #use}.
     *
     * @param needed whether a consumer stands idle without it. Only then does it wait for the memory.
     */
    public boolean reserve(long bytes, boolean needed) {
        long missing = used + bytes - reserved;
        if (missing > 0 && mayAsk(needed) && !tryGrow(missing)) {
            refused = true;
            if (needed) {
                // It waits for the whole message, since what it holds unused would not last until then.
                releaseUnused();
                awaitGrowth(used + bytes - reserved);
            }
        }
        return used + bytes <= reserved;
    }

    public void use(long bytes) {
        used += bytes;
        keepGrowthUntilMillis = Long.MIN_VALUE;
    }

    public void free(long bytes) {
        used = Math.max(0, used - bytes);
    }

    /** For a holder that counts what it uses by itself. */
    public void setUsed(long bytes) {
        used = bytes;
    }

    /** How much it should give back if it can: what is beyond its share, or all if that frees an overdraft for others. */
    public long excess() {
        if (used == 0) {
            return 0;
        }
        return reservation.holdsUpOthers() ? used : account.excess();
    }

    /** Whether the budget has refused it in this dispatch, and it has not begun to wait. */
    public boolean wasRefused() {
        return refused && growth == null;
    }

    /** Whether a consumer stands idle until the budget grants more. */
    public boolean isWaiting() {
        return growth != null;
    }

    /**
     * Gives back what is not used, and returns when to dispatch again if nothing else happens.
     *
     * @param reading whether the backend is reading the next message, which may have left its cache during the wait
     */
    public long endDispatch(boolean reading) {
        refused = false;
        if (reading && host.now() < keepGrowthUntilMillis) {
            return keepGrowthUntilMillis;
        }
        releaseUnused();
        return Long.MAX_VALUE;
    }

    public void releaseUnused() {
        if (reserved > used) {
            reservation.release(reserved - used);
            reserved = used;
        }
    }

    public boolean isOverdrawn() {
        return reservation.isOverdrawn();
    }

    /** Whether it neither holds memory nor waits for any. */
    public boolean isEmpty() {
        return reserved == 0 && growth == null;
    }

    /** Gives back everything, and stops waiting. */
    public void clear() {
        reservation.close();
        reservation = account.newReservation();
        growth = null;
        reserved = 0;
        used = 0;
    }

    private boolean mayAsk(boolean needed) {
        return growth == null && (needed || !refused);
    }

    private boolean tryGrow(long missing) {
        // A step of more than it holds would not be limited to its share.
        long step = Math.min(reserved, LARGEST_STEP_BYTES);
        long granted = step > missing && reservation.tryGrow(step) ? step : reservation.tryGrow(missing) ? missing : 0;
        reserved += granted;
        return granted > 0;
    }

    private void awaitGrowth(long missing) {
        CompletableFuture<?> granted = reservation.grow(missing);
        if (granted.isDone()) {
            reserved += missing;
        } else {
            growth = granted;
            growthBytes = missing;
            var unused = granted.thenRun(() -> host.submit(host::requestDispatch));
        }
    }
}
