package dev.serai.broker.internal.delivery.local;

import static com.google.common.base.Preconditions.checkArgument;

import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.outage.ConsumerPause;
import dev.serai.broker.internal.time.Millis;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A subscriber in the broker's JVM: its limits, and what it has started. Its {@link Prefetch}'s lock guards it. */
final class LocalSubscriber implements Subscriber {

    private static final long OPEN = Long.MAX_VALUE;

    private final Prefetch prefetch;
    private final SubscriberOptions options;
    private final ConsumerPause consumerPause;
    private final Consumer<Subscriber> onClose;

    private boolean paused;
    private long closedAtMillis = OPEN;
    private @Nullable BrokerException failure;
    private volatile int unsettled;
    private long unsettledBytes;
    private volatile int heldDepth;

    /** How often all its deliveries have become void. */
    private int resets;

    LocalSubscriber(
            Prefetch prefetch, SubscriberOptions options, ConsumerPause consumerPause, Consumer<Subscriber> onClose) {
        this.consumerPause = consumerPause;
        this.prefetch = prefetch;
        this.options = options;
        this.onClose = onClose;
    }

    @Override
    public List<Delivery> receive(int max, Duration wait) throws InterruptedException {
        checkArgument(max > 0, "max must be at least 1");
        return prefetch.receive(this, max, TimeUnit.NANOSECONDS.convert(wait));
    }

    @Override
    public CompletableFuture<Void> whenReady() {
        return prefetch.whenReady(this);
    }

    @Override
    public void pause() {
        prefetch.change(() -> paused = true);
    }

    @Override
    public void resume() {
        prefetch.change(() -> paused = false);
    }

    @Override
    public int unsettled() {
        return unsettled;
    }

    @Override
    public int heldDepth() {
        return heldDepth;
    }

    @Override
    public void close() {
        long now = prefetch.now();
        prefetch.change(() -> closedAtMillis = Math.min(closedAtMillis, now));
        onClose.accept(this);
    }

    int depth() {
        return options.depth();
    }

    boolean isOpen() {
        return closedAtMillis == OPEN;
    }

    boolean isActive() {
        return isOpen() && !paused && failure == null;
    }

    /** An active subscriber wants no messages while it waits out an outage. */
    boolean wantsMessages() {
        return isActive() && consumerPause.allowsStart();
    }

    ConsumerPause consumerPause() {
        return consumerPause;
    }

    @Nullable
    BrokerException failure() {
        return failure;
    }

    /** It will start nothing more. */
    void fail(BrokerException why) {
        failure = why;
    }

    boolean isFinished() {
        return !isOpen() && unsettled == 0;
    }

    boolean mayStart() {
        return wantsMessages()
                && unsettled < options.maxOutstandingMessages()
                && unsettledBytes < options.maxOutstandingBytes();
    }

    /** Its part of what the subscription may have in flight: what it holds, and what it may start. */
    long shareOfMessages() {
        if (!wantsMessages()) {
            return unsettled;
        }
        return consumerPause.isPaused() ? unsettled + 1L : options.maxOutstandingMessages();
    }

    long shareOfBytes() {
        return isActive() ? Math.max(options.maxOutstandingBytes(), unsettledBytes) : unsettledBytes;
    }

    /** How long the lease of a delivery that it started at this time is kept alive. */
    long extendsUntil(long startedAtMillis, long ackDeadlineMillis) {
        long cap = startedAtMillis + Millis.bounded(options.maxAckExtensionPeriod());
        long extended = isOpen() ? cap : Math.min(cap, closedAtMillis + ackDeadlineMillis);
        return Math.max(startedAtMillis + ackDeadlineMillis, extended);
    }

    int resets() {
        return resets;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Written under the lock; volatile only for unsettled().
    void count(int messages, long bytes) {
        unsettled += messages;
        unsettledBytes += bytes;
        if (unsettled == 0) {
            heldDepth = 0;
        }
    }

    /** It has started a delivery that has the overdraft of this depth. */
    void holdAt(int depth) {
        if (depth > heldDepth) {
            heldDepth = depth;
        }
    }

    void forgetDeliveries() {
        resets++;
        count(-unsettled, -unsettledBytes);
    }
}
