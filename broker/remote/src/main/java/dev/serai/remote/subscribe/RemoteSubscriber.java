package dev.serai.remote.subscribe;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.outage.ConsumerPause;
import dev.serai.broker.internal.time.Millis;
import dev.serai.remote.connection.RemoteFailures;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One subscriber of a remote subscription: its limits, the deliveries that it has started, and its stream. The lock of
 * its {@link RemoteSubscription} guards it.
 */
final class RemoteSubscriber implements Subscriber {

    private static final long OPEN = Long.MAX_VALUE;
    private static final int MAX_STREAM_FAILURES_IN_A_ROW = 5;

    /** A stream that has lasted this long starts a new count of failures. */
    private static final long STABLE_STREAM_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final long REOPEN_DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Lets Google give a new stream the ordering keys of the one that it replaces. */
    final String clientId = UUID.randomUUID().toString();

    final ConsumerPause consumerPause;

    /** Set once it can receive nothing more. */
    @Nullable
    BrokerException failure;

    @Nullable
    StreamingPullCall stream;

    /** The result of {@link #whenReady}, until it completes. */
    @Nullable
    CompletableFuture<@Nullable Void> ready;

    private final RemoteSubscription subscription;
    private final SubscriberOptions options;
    private final SubscriptionMemory memory;
    private boolean paused;
    private int started;
    private long startedBytes;
    private long closedAt = OPEN;
    private int streamFailures;
    private long reopenAtNanos = System.nanoTime();

    RemoteSubscriber(
            RemoteSubscription subscription,
            SubscriberOptions options,
            ConsumerPause consumerPause,
            SubscriptionMemory memory) {
        this.consumerPause = consumerPause;
        this.subscription = subscription;
        this.memory = memory;
        this.options = options;
    }

    @Override
    public List<Delivery> receive(int max, Duration wait) throws InterruptedException {
        checkArgument(max > 0, "max must be at least 1");
        return subscription.receive(this, max, TimeUnit.NANOSECONDS.convert(wait));
    }

    @Override
    public CompletableFuture<Void> whenReady() {
        return subscription.whenReady(this);
    }

    @Override
    public void pause() {
        subscription.change(() -> paused = true);
    }

    @Override
    public void resume() {
        subscription.change(() -> paused = false);
    }

    @Override
    public int unsettled() {
        return subscription.unsettled(this);
    }

    @Override
    public void close() {
        subscription.change(() -> closedAt = Math.min(closedAt, subscription.now()));
    }

    boolean isOpen() {
        return closedAt == OPEN;
    }

    boolean isActive() {
        return isOpen() && !paused && failure == null;
    }

    boolean mayStart() {
        return isActive() && consumerPause.allowsStart() && started < maxMessages() && startedBytes < maxBytes();
    }

    private int maxMessages() {
        return options.maxOutstandingMessages();
    }

    private long maxBytes() {
        return options.maxOutstandingBytes();
    }

    boolean takesOneAtATime() {
        return maxMessages() == 1 || consumerPause.isPaused();
    }

    long maxExtensionMillis() {
        return Millis.bounded(options.maxAckExtensionPeriod());
    }

    /** The limits for a new stream: its own, or less where the memory budget is shared among many. */
    StreamLimits streamLimits() {
        return new StreamLimits(Math.min(maxMessages(), memory.maxMessages()), Math.min(maxBytes(), memory.maxBytes()));
    }

    /**
     * How many messages the subscription may hold for it: its limit, or only what it has started if it is not active.
     */
    long shareOfMessages() {
        return isActive() ? streamLimits().maxMessages() : started;
    }

    long shareOfBytes() {
        return isActive() ? streamLimits().maxBytes() : startedBytes;
    }

    /** How many deliveries it has started that have not ended. */
    int started() {
        return started;
    }

    void deliveryStarted(int bytes) {
        started++;
        startedBytes += bytes;
    }

    void deliveryEnded(int bytes) {
        started--;
        startedBytes -= bytes;
    }

    /** The time until which the lease of a delivery that it started at {@code startedAt} is renewed. */
    long extendsUntil(long startedAt, long leaseMillis) {
        long cap = startedAt + maxExtensionMillis();
        return Math.max(startedAt + leaseMillis, isOpen() ? cap : Math.min(cap, closedAt + leaseMillis));
    }

    boolean wantsStream() {
        return stream == null && isActive() && System.nanoTime() - reopenAtNanos >= 0;
    }

    /**
     * Notes the end of its stream. If this process did not close it, a new one is opened after a delay, for as long as
     * the server is unavailable. The subscriber fails if the cause is permanent, or if another transient cause repeats.
     */
    void streamEnded(StreamingPullCall ended, @Nullable BrokerException cause) {
        stream = null;
        if (ended.isClosing()) {
            return;
        }
        long now = System.nanoTime();
        streamFailures = now - ended.openedNanos > STABLE_STREAM_NANOS
                ? 1
                : Math.min(streamFailures + 1, MAX_STREAM_FAILURES_IN_A_ROW);
        reopenAtNanos = now + REOPEN_DELAY_NANOS * streamFailures;
        boolean repeats = streamFailures == MAX_STREAM_FAILURES_IN_A_ROW;
        if (cause != null && (!RemoteFailures.isTransient(cause) || (repeats && cause.code() != Code.UNAVAILABLE))) {
            failure = cause;
        }
    }
}
