package dev.serai.broker.internal.concurrent;

import dev.serai.broker.BrokerClock;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The commands for one thread, which parks while there are none. Any thread may add to it. */
public final class CommandQueue<T> {

    private final Queue<T> commands = new ConcurrentLinkedQueue<>();
    private final Thread owner;
    private final BrokerClock clock;
    private volatile boolean parked;
    private volatile boolean closed;

    public CommandQueue(Thread owner, BrokerClock clock) {
        this.owner = owner;
        this.clock = clock;
    }

    public void add(T command) {
        commands.add(command);
        if (parked) {
            parked = false;
            LockSupport.unpark(owner);
        }
    }

    /** Adds a command that waits until the owner wakes for another reason. */
    public void addWithoutWaking(T command) {
        commands.add(command);
    }

    public @Nullable T poll() {
        return commands.poll();
    }

    /** For the owner: waits for a command, but at most until this elapsed time, or until {@link #close}. */
    public void await(long elapsedMillis) {
        parked = true;
        if (commands.isEmpty() && !closed) {
            clock.parkUntil(elapsedMillis);
            // An interrupt would turn parking into spinning, and only close() may stop the owner.
            Thread.interrupted();
        }
        parked = false;
    }

    /** Tells the owner to stop. Commands can still be added and polled. */
    public void close() {
        closed = true;
        LockSupport.unpark(owner);
    }

    public boolean isClosed() {
        return closed;
    }
}
