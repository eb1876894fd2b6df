package dev.serai.camel.ack;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.ExchangePropertyKey;
import org.apache.camel.SafeCopyProperty;
import org.apache.camel.component.seda.QueueReference;
import org.apache.camel.component.seda.SedaEndpoint;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * The scope of a send to a {@code seda:} queue whose sender does not wait for the result. It keeps the message unacked
 * while the copy is on the queue. Once a route has taken the copy, that copy has a {@link WorkScope} of its own.
 */
final class QueuedSendScope extends SendScope {

    private final SedaEndpoint queue;
    private final AtomicReference<@Nullable WorkScope> heldWork;
    private final PartCounter consumers = PartCounter.ofMulticast();
    private final boolean discards;
    private final @Nullable PollerCompletion pollerCompletion;

    // Only the sender's thread uses these.
    private boolean copied;
    private @Nullable Object caughtBeforeCopy;

    private QueuedSendScope(
            AckScope parent, Exchange sender, Endpoint endpoint, SedaEndpoint queue, WorkScope heldWork) {
        super(parent, sender, endpoint);
        this.queue = queue;
        this.heldWork = new AtomicReference<>(heldWork);
        QueueReference reference = queue.getQueueReference();
        boolean hasNoConsumers = reference == null || !reference.hasConsumers();
        // Seda does not report that it discards a copy, so this predicts it. If the queue fills just after this check,
        // the message stays unacked until its lease ends.
        discards = (queue.isDiscardIfNoConsumers() && hasNoConsumers)
                || (queue.isDiscardWhenFull() && queue.getQueue().remainingCapacity() == 0);
        pollerCompletion = hasNoConsumers ? new PollerCompletion() : null;
    }

    static void begin(AckScope scope, Exchange sender, Endpoint endpoint, SedaEndpoint queue) {
        WorkScope heldWork = scope.work().hold();
        if (heldWork == null) {
            return;
        }
        QueuedSendScope send = new QueuedSendScope(scope, sender, endpoint, queue, heldWork);
        send.work().countSendsToQueues(1);
        AckScope.put(sender, send);
        if (send.pollerCompletion != null) {
            sender.getExchangeExtension().addOnCompletion(send.pollerCompletion);
        }
    }

    /** The queue's producer is making its copy. An error handler around it may have it do so again. */
    @Override
    public SafeCopyProperty safeCopy() {
        Exchange sender = sender();
        if (sender != null && !consumers.anyBegan()) {
            copied = true;
            caughtBeforeCopy = caught(sender);
        }
        return this;
    }

    @Override
    void cancelled() {
        work().countSendsToQueues(-1);
        release();
    }

    @Override
    void ended(Exchange sender) {
        work().countSendsToQueues(-1);
        UnitOfWork unitOfWork = sender.getUnitOfWork();
        if (pollerCompletion != null && unitOfWork != null) {
            unitOfWork.removeSynchronization(pollerCompletion);
        }
        if (sender.isFailed() || (copied && !Objects.equals(caught(sender), caughtBeforeCopy))) {
            // The queue refused the copy, and the exception is the sender's to handle or to fail with.
            release();
        } else if (discards) {
            fail(new ExchangeFailure(queue.getEndpointBaseUri() + " discarded the exchange"));
            release();
        } else if (!copied) {
            // An interceptor skipped the send, so nothing is on the queue.
            release();
        }
    }

    @Override
    void copyBegan(Exchange copy) {
        if (consumers.add(copy) || !SedaSends.isOneOfMany(copy)) {
            release();
        }
    }

    @Override
    void copyFailed(Exchange copy, ExchangeFailure failure) {
        fail(failure);
    }

    private void release() {
        WorkScope work = heldWork.getAndSet(null);
        if (work != null) {
            work.release();
        }
    }

    private static @Nullable Object caught(Exchange exchange) {
        return exchange.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT);
    }

    /**
     * Reports the outcome of a copy on a queue that no route reads. Whoever polls that queue begins no unit of work for
     * the copy, but takes over its completions.
     */
    private final class PollerCompletion extends SynchronizationAdapter {

        @Override
        public boolean allowHandover() {
            Exchange sender = sender();
            return sender == null || QueuedSendScope.this.equals(AckScope.of(sender));
        }

        @Override
        public void onDone(Exchange poller) {
            ExchangeFailure failure = ExchangeFailure.of(poller);
            if (failure != null && heldWork.get() != null) {
                fail(failure);
            }
            release();
        }
    }
}
