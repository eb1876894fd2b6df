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
 * A send to a {@code seda:} queue that does not wait. It keeps the message unacked while the copy is on the queue. Once a
 * route has taken the copy, that is counted as a {@link Work} of its own.
 */
final class HandOff extends Send {

    private final SedaEndpoint queue;
    private final AtomicReference<@Nullable Work> held;
    private final PartCount consumers = PartCount.ofMulticast();
    private final boolean discards;
    private final @Nullable Polled polled;

    // The sender's own.
    private boolean copied;
    private @Nullable Object caughtBeforeCopy;

    private HandOff(Scope parent, Exchange sender, Endpoint endpoint, SedaEndpoint queue, Work held) {
        super(parent, sender, endpoint);
        this.queue = queue;
        this.held = new AtomicReference<>(held);
        QueueReference reference = queue.getQueueReference();
        boolean unread = reference == null || !reference.hasConsumers();
        // Seda discards without a trace. If it comes to that just after this look, the lease runs out instead.
        discards = (queue.isDiscardIfNoConsumers() && unread)
                || (queue.isDiscardWhenFull() && queue.getQueue().remainingCapacity() == 0);
        polled = unread ? new Polled() : null;
    }

    static void begin(Scope scope, Exchange sender, Endpoint endpoint, SedaEndpoint queue) {
        Work held = scope.work().hold();
        if (held == null) {
            return;
        }
        HandOff handOff = new HandOff(scope, sender, endpoint, queue, held);
        handOff.work().countSendsToQueues(1);
        Scope.put(sender, handOff);
        if (handOff.polled != null) {
            sender.getExchangeExtension().addOnCompletion(handOff.polled);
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
    void takenBack() {
        work().countSendsToQueues(-1);
        release();
    }

    @Override
    void ended(Exchange sender) {
        work().countSendsToQueues(-1);
        UnitOfWork unitOfWork = sender.getUnitOfWork();
        if (polled != null && unitOfWork != null) {
            unitOfWork.removeSynchronization(polled);
        }
        if (sender.isFailed() || (copied && !Objects.equals(caught(sender), caughtBeforeCopy))) {
            // The queue refused the copy, and the exception is the sender's to handle or to fail with.
            release();
        } else if (discards) {
            fail(new Failure(queue.getEndpointBaseUri() + " discarded the exchange"));
            release();
        } else if (!copied) {
            // An interceptor took the queue's place.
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
    void copyFailed(Exchange copy, Failure failure) {
        fail(failure);
    }

    private void release() {
        Work work = held.getAndSet(null);
        if (work != null) {
            work.release();
        }
    }

    private static @Nullable Object caught(Exchange exchange) {
        return exchange.getProperty(ExchangePropertyKey.EXCEPTION_CAUGHT);
    }

    /** Goes with the copy to a queue that no route reads, since whoever polls it begins no unit of work for it. */
    private final class Polled extends SynchronizationAdapter {

        @Override
        public boolean allowHandover() {
            Exchange sender = sender();
            return sender == null || HandOff.this.equals(Scope.of(sender));
        }

        @Override
        public void onDone(Exchange poller) {
            Failure failure = Failure.of(poller);
            if (failure != null && held.get() != null) {
                fail(failure);
            }
            release();
        }
    }
}
