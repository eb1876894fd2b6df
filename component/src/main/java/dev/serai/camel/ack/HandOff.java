package dev.serai.camel.ack;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.WaitForTaskToComplete;
import org.apache.camel.component.seda.SedaEndpoint;
import org.apache.camel.spi.InterceptSendToEndpoint;
import org.apache.camel.spi.SynchronizationVetoable;
import org.apache.camel.spi.UnitOfWork;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link Settlement} that rides on the copy which one send puts on a {@code seda:} queue.
 *
 * <p>Camel passes an exchange's synchronizations to the first such copy only. Without a part for each send, a second
 * queue, a queue inside a split, and a queue that discards would each leave a message acked and unprocessed.
 */
final class HandOff implements SynchronizationVetoable {

    private static final String PROPERTY = "CamelPubsubHandOff";
    private static final String QUEUED_ID = "CamelPubsubQueuedExchangeId";

    private final Settlement settlement;
    private final Exchange sender;
    private final SedaEndpoint queue;
    private final boolean foundFull;
    private final AtomicBoolean reported = new AtomicBoolean();
    private final Refusal refusal = new Refusal();
    private volatile boolean handedOver;

    private HandOff(Settlement settlement, Exchange sender, SedaEndpoint queue) {
        this.settlement = settlement;
        this.sender = sender;
        this.queue = queue;
        // Seda discards without a trace. If the queue fills just after this look, the lease runs out instead.
        this.foundFull = queue.isDiscardWhenFull() && queue.getQueue().remainingCapacity() == 0;
    }

    static void sending(Exchange exchange, Endpoint endpoint) {
        if (!(original(endpoint) instanceof SedaEndpoint queue)) {
            return;
        }
        // A queued copy inherits the property of the send that made it.
        exchange.removeProperty(PROPERTY);
        Settlement settlement = waits(exchange, queue) ? null : Settlement.waitingOn(exchange);
        if (settlement == null || !settlement.addHandOff()) {
            return;
        }
        HandOff handOff = new HandOff(settlement, exchange, queue);
        exchange.setProperty(PROPERTY, handOff);
        exchange.getExchangeExtension().addOnCompletion(handOff);
        if (exchange.getUnitOfWork() != null) {
            exchange.getExchangeExtension().addOnCompletion(handOff.refusal);
        }
    }

    static void sent(Exchange exchange, Endpoint endpoint) {
        if (!(original(endpoint) instanceof SedaEndpoint)
                || !(exchange.removeProperty(PROPERTY) instanceof HandOff handOff)
                || !handOff.sender.equals(exchange)) {
            return;
        }
        UnitOfWork work = exchange.getUnitOfWork();
        if (work != null) {
            work.removeSynchronization(handOff.refusal);
        }
        if (exchange.isFailed()) {
            // No copy was queued, and the exception is the sender's to handle or to fail with.
            handOff.report(null);
        } else if (handOff.foundFull || exchange.getExchangeExtension().containsOnCompletion(handOff)) {
            handOff.discarded();
        }
    }

    /** Whether this is a copy that a queue made for one of its multiple consumers, and not a further copy of that. */
    static boolean isFannedOut(Exchange exchange) {
        return exchange.getFromEndpoint() instanceof SedaEndpoint queue
                && queue.isMultipleConsumers()
                && exchange.getProperty(QUEUED_ID) instanceof String queued
                && queued.equals(exchange.getProperty(Exchange.CORRELATION_ID));
    }

    private static boolean waits(Exchange exchange, SedaEndpoint queue) {
        WaitForTaskToComplete wait = exchange.getProperty(
                Exchange.ASYNC_WAIT, queue.getWaitForTaskToComplete(), WaitForTaskToComplete.class);
        return wait == WaitForTaskToComplete.Always
                || (wait == WaitForTaskToComplete.IfReplyExpected
                        && exchange.getPattern().isOutCapable());
    }

    /** Looks behind an interceptor, unless that takes the queue's place. */
    private static Endpoint original(Endpoint endpoint) {
        return endpoint instanceof InterceptSendToEndpoint intercepted && !intercepted.isSkip()
                ? intercepted.getOriginalEndpoint()
                : endpoint;
    }

    @Override
    public void onComplete(Exchange exchange) {
        if (!exchange.equals(sender)) {
            report(Failure.of(exchange));
        } else {
            discarded();
        }
    }

    @Override
    public void onFailure(Exchange exchange) {
        report(exchange.equals(sender) ? null : Failure.of(exchange));
    }

    /** It stays with the first copy, since a further hand-off is a part of its own. */
    @Override
    public boolean allowHandover() {
        return !handedOver;
    }

    @Override
    public void beforeHandover(Exchange target) {
        handedOver = true;
        target.setProperty(QUEUED_ID, target.getExchangeId());
    }

    private void discarded() {
        report(new Failure(queue.getEndpointBaseUri() + " discarded the exchange", null));
    }

    private void report(@Nullable Failure failure) {
        if (reported.compareAndSet(false, true)) {
            settlement.reportToAll(failure);
        }
    }

    /** A full queue throws, and then no event says that the send is over. This closes the part when the sender ends. */
    private final class Refusal extends SynchronizationAdapter {

        @Override
        public void onDone(Exchange exchange) {
            report(Failure.of(exchange));
        }

        @Override
        public boolean allowHandover() {
            return false;
        }
    }
}
