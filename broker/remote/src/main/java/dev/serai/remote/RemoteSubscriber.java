package dev.serai.remote;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One consumer's limits, what it has started, and the stream that pulls for it. Its {@link Inbox}'s lock guards it. */
final class RemoteSubscriber implements Subscriber {

    private static final long OPEN = Long.MAX_VALUE;

    private static final int MAX_BREAKS_IN_A_ROW = 5;
    private static final long STEADY_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long REOPEN_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    final SubscriberOptions options;

    /** Lets Google give a new stream the ordering keys of the one that it replaces. */
    final String clientId = UUID.randomUUID().toString();

    boolean paused;

    @Nullable
    BrokerException failure;

    @Nullable
    PullStream stream;

    @Nullable
    CompletableFuture<@Nullable Void> ready;

    int started;
    long startedBytes;

    private final Inbox inbox;
    private long closedAt = OPEN;
    private int breaks;
    private long reopenNanos = System.nanoTime();

    RemoteSubscriber(Inbox inbox, SubscriberOptions options) {
        this.inbox = inbox;
        this.options = options;
    }

    @Override
    public List<Delivery> receive(int max, Duration wait) throws InterruptedException {
        checkArgument(max > 0, "max must be at least 1");
        return inbox.receive(this, max, TimeUnit.NANOSECONDS.convert(wait));
    }

    @Override
    public CompletableFuture<Void> whenReady() {
        return inbox.whenReady(this);
    }

    @Override
    public void pause() {
        inbox.change(() -> paused = true);
    }

    @Override
    public void resume() {
        inbox.change(() -> paused = false);
    }

    @Override
    public int unsettled() {
        return inbox.unsettled(this);
    }

    @Override
    public void close() {
        inbox.change(() -> closedAt = Math.min(closedAt, inbox.now()));
    }

    boolean isOpen() {
        return closedAt == OPEN;
    }

    boolean isActive() {
        return isOpen() && !paused && failure == null;
    }

    boolean mayStart() {
        return isActive() && started < options.maxOutstandingMessages() && startedBytes < options.maxOutstandingBytes();
    }

    boolean wantsStream() {
        return stream == null && isActive() && System.nanoTime() - reopenNanos >= 0;
    }

    /** When a delivery that it started at this time is taken from it. */
    long holdsUntil(long startedAt, long leaseMillis) {
        long cap = startedAt + Lease.millis(options.maxAckExtensionPeriod());
        return Math.max(startedAt + leaseMillis, isOpen() ? cap : Math.min(cap, closedAt + leaseMillis));
    }

    /** Its stream has ended unasked. It outwaits a server that is away, and reports what another try will not cure. */
    void streamBroke(PullStream broken, @Nullable BrokerException why) {
        stream = null;
        long now = System.nanoTime();
        breaks = now - broken.openedNanos > STEADY_NANOS ? 1 : Math.min(breaks + 1, MAX_BREAKS_IN_A_ROW);
        reopenNanos = now + REOPEN_NANOS * breaks;
        if (why != null
                && (!Failures.isTransient(why) || (breaks == MAX_BREAKS_IN_A_ROW && why.code() != Code.UNAVAILABLE))) {
            failure = why;
        }
    }
}
