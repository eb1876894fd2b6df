package dev.serai.broker.internal.memory;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.serai.broker.internal.concurrent.ThreadGuard;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The memory that a process may hold for messages. Three rules share it.
 *
 * <ol>
 *   <li>While half of the budget stays free, any account may grow. Beyond that, an account may grow to an equal part of
 *       what would then be free. That is divided among the uses first, and then among the accounts of each. So busy
 *       accounts take about half of the budget, and a new one finds room.
 *   <li>An account that asks for more than it holds, as for its first message, only has to leave as much free as it
 *       takes. So large messages leave room for small ones. A large read must leave as much as all reads then hold.
 *   <li>Where even that is not free, one reservation of each use at a time may <i>overdraw</i>, in the order of their
 *       waits. So the largest message gets through, and no use can starve another. An account with a
 *       {@linkplain #newAccountAtDepth depth} may overdraw besides, if it is deeper than all that do so already.
 * </ol>
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // An overdraft is written only under the lock.
public final class MemoryBudget {

    /**
     * The state of one use.
     *
     * @param bytes what its reservations hold, with any overdraft
     * @param waiting how many of them wait now
     * @param waits how many have had to wait since the process started
     */
    public record Usage(long bytes, int waiting, long waits) {}

    private static final class UseState {
        final Set<Reservation> waiting = new LinkedHashSet<>();
        long bytes;
        long waits;

        /** How many of its accounts hold memory. */
        int accounts;

        /** Who has the overdraft of each depth. */
        final NavigableMap<Integer, Reservation> overdrawn = new TreeMap<>();

        /** Were a lesser depth let in behind a holder that goes on to greater ones, each holder would add its overdrafts. */
        boolean hasOverdraftFor(int depth) {
            return depth > 0 ? overdrawn.ceilingKey(depth) == null : !overdrawn.containsKey(depth);
        }

        boolean isAwaitedAt(int depth) {
            for (Reservation reservation : waiting) {
                if (reservation.account.depth == depth) {
                    return true;
                }
            }
            return false;
        }
    }

    private static final long MIN_READ_AHEAD_BYTES = 64 << 10;

    /** The rest of the heap is for the overdrafts, the application, and the garbage collector's own work. */
    private static final MemoryBudget PROCESS =
            new MemoryBudget(Runtime.getRuntime().maxMemory() / 4);

    private final Map<MemoryUse, UseState> uses =
            new EnumMap<>(Maps.toMap(EnumSet.allOf(MemoryUse.class), use -> new UseState()));

    /** Waits are granted here, so that a release is quick, and runs nobody else's code under its caller's locks. */
    private final Executor granter;

    private long capacity;

    /** Without the overdrafts. */
    private long used;

    /** How many uses hold memory. */
    private int busyUses;

    private int waiting;
    private boolean grantIsDue;

    /** Whether accounts should give back their excess. Every dispatch asks, so it is read without the lock. */
    private volatile boolean isShort;

    /** A budget apart from that of the process, for tests. */
    public MemoryBudget(long capacity) {
        this(
                capacity,
                new ThreadPoolExecutor(
                        0,
                        1,
                        10,
                        TimeUnit.SECONDS,
                        new LinkedBlockingQueue<>(),
                        work -> ThreadGuard.daemon("serai-memory", work)));
    }

    MemoryBudget(long capacity, Executor granter) {
        this.capacity = capacity;
        this.granter = granter;
    }

    /** The budget that all brokers, servers and bridges of this process share. */
    public static MemoryBudget ofProcess() {
        return PROCESS;
    }

    public MemoryAccount newAccount(MemoryUse use) {
        return newAccount(use, Long.MAX_VALUE);
    }

    /** An account that has no use for more than {@code limit}. Only a request for more than it holds can pass that. */
    public MemoryAccount newAccount(MemoryUse use, long limit) {
        return new MemoryAccount(this, use, limit, 0);
    }

    /**
     * An account for those who wait for a use while they hold some of it. They may hold overdrafts only at lesser depths, and
     * other accounts have depth 0. So whoever has the deepest overdraft can always go on.
     */
    public MemoryAccount newAccountAtDepth(MemoryUse use, int depth) {
        return new MemoryAccount(this, use, Long.MAX_VALUE, depth);
    }

    /** An account with an overdraft apart from those of all depths, for work that a holder at any depth may wait for. */
    public MemoryAccount newAccountOutsideDepths(MemoryUse use) {
        return newAccountAtDepth(use, -1);
    }

    public synchronized long capacity() {
        return capacity;
    }

    /** What is held beyond a smaller capacity stays held until it is released. */
    public synchronized void setCapacity(long bytes) {
        checkArgument(bytes > 0, "A memory budget must be above zero");
        capacity = bytes;
        updateIsShort();
        grantLater();
    }

    /**
     * The limit for each of this many readers whose client library reads ahead by itself, and so cannot ask first. They
     * share a quarter of the budget.
     */
    public synchronized long readAheadLimit(int readers) {
        return Math.max(MIN_READ_AHEAD_BYTES, capacity / 4 / Math.max(1, readers));
    }

    public synchronized Usage usage(MemoryUse use) {
        UseState state = stateOf(use);
        return new Usage(state.bytes, state.waiting.size(), state.waits);
    }

    synchronized boolean tryGrow(Reservation reservation, long more) {
        return !reservation.closed && reservation.account.waiting == 0 && take(reservation, more, false);
    }

    synchronized CompletableFuture<Void> grow(Reservation reservation, long more) {
        checkState(reservation.wait == null, "The reservation is waiting already");
        UseState use = stateOf(reservation.account.use);
        CompletableFuture<@Nullable Void> granted = new CompletableFuture<>();
        if (reservation.closed) {
            granted.cancel(false);
        } else if (reservation.account.waiting == 0
                && take(reservation, more, !use.isAwaitedAt(reservation.account.depth))) {
            granted.complete(null);
        } else {
            reservation.wait = new Reservation.Wait(more, granted);
            reservation.account.waiting++;
            use.waiting.add(reservation);
            use.waits++;
            waiting++;
            grantLater();
        }
        return granted;
    }

    synchronized void release(Reservation reservation, long most) {
        long less = Math.min(most, reservation.bytes);
        UseState use = stateOf(reservation.account.use);
        long repaid = Math.min(less, reservation.overdraft);
        if (repaid > 0) {
            reservation.overdraft -= repaid;
            if (reservation.overdraft == 0) {
                use.overdrawn.remove(reservation.account.depth, reservation);
            }
        }
        used -= less - repaid;
        count(reservation, use, -less);
        grantLater();
    }

    synchronized void set(Reservation reservation, long total) {
        long more = total - reservation.bytes;
        if (more < 0) {
            release(reservation, -more);
        } else if (!reservation.closed) {
            // With nothing free, each use would have only its overdraft, which a client's one unacked lease can keep.
            long within = Math.max(0, Math.min(more, capacity / 8 * 7 - used));
            used += within;
            reservation.overdraft += more - within;
            count(reservation, stateOf(reservation.account.use), more);
        }
    }

    void close(Reservation reservation) {
        Reservation.Wait wait;
        synchronized (this) {
            reservation.closed = true;
            wait = reservation.wait == null ? null : endWait(reservation);
            release(reservation, Long.MAX_VALUE);
        }
        if (wait != null) {
            wait.granted().cancel(false);
        }
    }

    long excessOf(MemoryAccount account) {
        if (!isShort) {
            return 0;
        }
        synchronized (this) {
            return Math.max(0, account.bytes - capacity / parts(account));
        }
    }

    /** Whether anyone waits who could use the same overdraft as this account. */
    synchronized boolean isAwaited(MemoryAccount account) {
        return stateOf(account.use).isAwaitedAt(account.depth);
    }

    private boolean take(Reservation reservation, long more, boolean mayOverdraw) {
        MemoryAccount account = reservation.account;
        UseState use = stateOf(account.use);
        long free = capacity - used - more;
        boolean asksForMoreThanItHolds = more > account.bytes;
        long share = free >= capacity / 2 ? account.limit : Math.min(account.limit, free / parts(account));
        if (more == 0
                || (asksForMoreThanItHolds
                        ? account.use.toLeaveFree(more, use.bytes) <= free
                        : account.bytes + more <= share)) {
            used += more;
        } else if (asksForMoreThanItHolds
                && (reservation.overdraft > 0 || (mayOverdraw && use.hasOverdraftFor(account.depth)))) {
            use.overdrawn.put(account.depth, reservation);
            reservation.overdraft += more;
        } else {
            return false;
        }
        count(reservation, use, more);
        return true;
    }

    /** Into how many equal parts memory is divided, for an account that holds some. */
    private int parts(MemoryAccount account) {
        return Math.max(1, busyUses * stateOf(account.use).accounts);
    }

    private void count(Reservation reservation, UseState use, long change) {
        MemoryAccount account = reservation.account;
        use.accounts += Long.signum(account.bytes + change) - Long.signum(account.bytes);
        busyUses += Long.signum(use.bytes + change) - Long.signum(use.bytes);
        reservation.bytes += change;
        account.bytes += change;
        use.bytes += change;
        updateIsShort();
    }

    private void updateIsShort() {
        // Well below the half to which anyone may grow, or an account would give back and grow again by turns.
        boolean next = capacity - used < capacity / 8 * 3;
        if (next != isShort) {
            isShort = next;
        }
    }

    private Reservation.Wait endWait(Reservation reservation) {
        Reservation.Wait wait = requireNonNull(reservation.wait);
        reservation.wait = null;
        reservation.account.waiting--;
        stateOf(reservation.account.use).waiting.remove(reservation);
        waiting--;
        return wait;
    }

    private void grantLater() {
        if (waiting > 0 && !grantIsDue) {
            grantIsDue = true;
            try {
                granter.execute(() -> grant().forEach(granted -> granted.complete(null)));
            } catch (OutOfMemoryError noMoreThreads) {
                // The next release tries again.
                grantIsDue = false;
            }
        }
    }

    private synchronized List<CompletableFuture<@Nullable Void>> grant() {
        grantIsDue = false;
        List<CompletableFuture<@Nullable Void>> granted = new ArrayList<>();
        Set<MemoryAccount> stillWaiting = new HashSet<>();
        for (UseState use : uses.values()) {
            for (Reservation reservation : List.copyOf(use.waiting)) {
                if (!stillWaiting.contains(reservation.account)
                        && take(reservation, requireNonNull(reservation.wait).bytes(), true)) {
                    granted.add(endWait(reservation).granted());
                } else {
                    stillWaiting.add(reservation.account);
                }
            }
        }
        return granted;
    }

    private UseState stateOf(MemoryUse use) {
        return requireNonNull(uses.get(use));
    }
}
