package dev.serai.camel.ack;

import dev.serai.broker.Delivery;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.Exchange;
import org.apache.camel.SafeCopyProperty;
import org.apache.camel.spi.Synchronization;
import org.apache.camel.spi.SynchronizationVetoable;
import org.apache.camel.support.SynchronizationAdapter;
import org.apache.camel.support.UnitOfWorkHelper;
import org.jspecify.annotations.Nullable;

/**
 * Settles the deliveries of one exchange, once, from whichever thread ends the work.
 *
 * <p>No single signal from Camel proves success. The consumer's callback fires while a copy handed to a queue is yet to
 * run; and that copy, which takes the synchronizations with it, may complete before the rest of the route fails. So the
 * work is counted in parts: the callback, the unit of work, and each {@link HandOff}. The first part to fail nacks, and
 * the last to succeed acks. If a part never reports, the lease runs out.
 */
public final class Settlement implements SynchronizationVetoable, SafeCopyProperty {

    private static final String PROPERTY = "CamelPubsubSettlement";

    /** Takes a settlement's place on an exchange, since this kind of property cannot be removed. */
    private enum Tapped implements SafeCopyProperty {
        INSTANCE;

        @Override
        public SafeCopyProperty safeCopy() {
            return this;
        }
    }

    /** Marks one copy as part of the work for good. A copy of that has to earn the mark anew. */
    private record Member(Settlement settlement) implements SafeCopyProperty {
        @Override
        public SafeCopyProperty safeCopy() {
            return settlement;
        }
    }

    private final Exchange root;
    private final AckPolicy policy;
    private final List<Delivery> deliveries;
    private final @Nullable List<Exchange> items;

    /** For a message that a route polled: what that route's exchange was already working for. */
    private @Nullable Settlement outer;
    /** For such a message: its own exchange, from which Camel moves this to the route's once it is aggregated. */
    private @Nullable Exchange polled;
    /** The parts that have yet to report; zero once settled. */
    private final AtomicInteger parts = new AtomicInteger(2);

    private volatile boolean handOffsTracked;

    private Settlement(Exchange root, AckPolicy policy, List<Delivery> deliveries, @Nullable List<Exchange> items) {
        this.root = root;
        this.policy = policy;
        this.deliveries = deliveries;
        this.items = items;
    }

    /**
     * Ties deliveries to the exchange that carries them. The caller owes one call of {@link #routed} or {@link #fail}.
     *
     * @param items in batch mode, each delivery's own exchange, on which the route can fail it alone
     */
    public static Settlement attach(
            Exchange exchange, AckPolicy policy, List<Delivery> deliveries, @Nullable List<Exchange> items) {
        Settlement settlement = new Settlement(exchange, policy, deliveries, items);
        exchange.getExchangeExtension().addOnCompletion(settlement);
        // Unlike an ordinary property, this kind follows copies of the exchange yet cannot be removed by a route.
        exchange.getExchangeExtension().setSafeCopyProperty(PROPERTY, settlement);
        return settlement;
    }

    /**
     * Ties a delivery to an exchange whose unit of work a polling caller will end, or make part of its own.
     *
     * @param poller the exchange that is being enriched, whose hand-offs the delivery then waits for
     */
    public static void attachPolled(Exchange exchange, AckPolicy policy, Delivery delivery, @Nullable Exchange poller) {
        Settlement settlement = new Settlement(poller != null ? poller : exchange, policy, List.of(delivery), null);
        exchange.getExchangeExtension().addOnCompletion(settlement);
        if (poller != null) {
            settlement.outer = waitingOn(poller);
            settlement.polled = exchange;
            poller.getExchangeExtension().setSafeCopyProperty(PROPERTY, settlement);
            poller.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
                @Override
                public void onDone(Exchange ended) {
                    settlement.failIfLeftBehind(ended);
                }

                @Override
                public boolean allowHandover() {
                    return false;
                }
            });
        }
        // There is no callback to wait for.
        settlement.report(null);
    }

    /** Frees the message of this exchange's last poll if that was left behind, or a retry of the poll would wait for it. */
    public static void beforePoll(Exchange poller) {
        Settlement last = waitingOn(poller);
        if (last != null) {
            last.failIfLeftBehind(poller);
        }
    }

    /**
     * When an aggregation strategy throws or returns null, Camel forgets the polled exchange, and never completes it.
     * Its message was not used, so it fails even if the route goes on to succeed.
     */
    private void failIfLeftBehind(Exchange poller) {
        if (polled != null && polled.getExchangeExtension().containsOnCompletion(this)) {
            report(Failure.ofAggregation(poller));
        }
    }

    /** Reports that the consumer's processor has called back. */
    public void routed(Exchange exchange) {
        // A processor that is not a route, or one that rejects the exchange at the door, starts no unit of work.
        List<Synchronization> unfired = exchange.getExchangeExtension().handoverCompletions();
        UnitOfWorkHelper.doneSynchronizations(exchange, unfired);
        report(Failure.of(exchange));
    }

    /** Reports that the consumer's processor threw instead of calling back. */
    public void fail(Throwable exception) {
        report(Failure.of(exception));
    }

    /** Whether the outcome is decided. */
    public boolean isSettled() {
        return parts.get() == 0;
    }

    @Override
    public void onComplete(Exchange exchange) {
        report(Failure.of(exchange));
    }

    @Override
    public void onFailure(Exchange exchange) {
        report(Failure.of(exchange));
    }

    @Override
    public boolean allowHandover() {
        return !handOffsTracked;
    }

    @Override
    public void beforeHandover(Exchange target) {}

    @Override
    public SafeCopyProperty safeCopy() {
        return this;
    }

    /** The settlement that this exchange, or copy of an exchange, works for. */
    static @Nullable Settlement waitingOn(Exchange exchange) {
        Object mark = exchange.getExchangeExtension().getSafeCopyProperty(PROPERTY, Object.class);
        if (mark instanceof Member member) {
            return member.settlement();
        }
        Settlement found = mark instanceof Settlement marked ? marked : null;
        // Camel correlates every copy that is part of the work, and not that of a wire tap.
        if (found != null && !exchange.equals(found.root) && exchange.getProperty(Exchange.CORRELATION_ID) == null) {
            // A part of a split that polled may have left its mark on the parent.
            do {
                found = found.outer;
            } while (found != null && !exchange.equals(found.root));
        }
        return found;
    }

    /** Notes a copy's correlation as its work begins, since {@code removeProperties("*")} would erase it. */
    static void began(Exchange exchange) {
        Settlement settlement = waitingOn(exchange);
        if (settlement != null && !exchange.equals(settlement.root)) {
            exchange.getExchangeExtension().setSafeCopyProperty(PROPERTY, new Member(settlement));
        }
    }

    /** Cuts a wire tap's copy loose, because the copies made of it in turn would be correlated again. */
    static void leaveIfTapped(Exchange exchange) {
        if (exchange.getExchangeExtension().getSafeCopyProperty(PROPERTY, Object.class) instanceof Settlement
                && waitingOn(exchange) == null) {
            exchange.getExchangeExtension().setSafeCopyProperty(PROPERTY, Tapped.INSTANCE);
        }
    }

    /**
     * Fails the work if this is a copy whose failure Camel would drop: one that is marked for rollback, as a part of a
     * split may be, or one of those that a queue gives to its multiple consumers.
     */
    static void ended(Exchange exchange) {
        // Any other exception does reach the parent, which may catch it.
        boolean dropped = exchange.isFailed()
                ? HandOff.isFannedOut(exchange)
                : exchange.isRollbackOnly() || exchange.isRollbackOnlyLast();
        Settlement settlement = dropped ? waitingOn(exchange) : null;
        if (settlement != null) {
            settlement.reportToAll(Failure.of(exchange));
        }
    }

    /** Adds a part, here and to the outer settlements, and tells whether it was in time to matter. */
    boolean addHandOff() {
        boolean matters = false;
        for (Settlement each = this; each != null; each = each.outer) {
            each.handOffsTracked = true;
            matters |= each.parts.updateAndGet(open -> open == 0 ? 0 : open + 1) > 0;
        }
        return matters;
    }

    /** Reports a hand-off's end, or a failure that Camel would drop, here and to the outer settlements. */
    void reportToAll(@Nullable Failure failure) {
        for (Settlement each = this; each != null; each = each.outer) {
            each.report(failure);
        }
    }

    private void report(@Nullable Failure failure) {
        boolean decides =
                failure != null ? parts.getAndSet(0) > 0 : parts.getAndUpdate(open -> Math.max(0, open - 1)) == 1;
        if (!decides) {
            return;
        }
        for (int i = 0; i < deliveries.size(); i++) {
            Failure own = items == null ? null : Failure.of(items.get(i));
            policy.settle(deliveries.get(i), own != null ? own : failure, own != null || deliveries.size() == 1);
        }
    }
}
