package dev.serai.camel.ack;

import dev.serai.broker.Delivery;
import java.util.List;
import org.apache.camel.Exchange;
import org.apache.camel.support.UnitOfWorkHelper;
import org.jspecify.annotations.Nullable;

/**
 * Settles the deliveries of one consumed exchange, once, by the outcome of its {@link Work}. If some of that work never
 * reports, their leases run out.
 */
public final class Settlement {

    private final Work work;
    private final AckPolicy policy;
    private final List<Delivery> deliveries;
    private final @Nullable List<Exchange> items;
    private volatile boolean settled;

    private Settlement(Work work, AckPolicy policy, List<Delivery> deliveries, @Nullable List<Exchange> items) {
        this.work = work;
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
        Work work = Work.root(exchange);
        Settlement settlement = new Settlement(work, policy, deliveries, items);
        work.settles(policy, settlement::settle);
        return settlement;
    }

    /** Reports that the consumer's processor has called back. */
    public void routed(Exchange exchange) {
        // A processor that is not a route, or one that rejects the exchange at the door, starts no unit of work.
        UnitOfWorkHelper.doneSynchronizations(
                exchange, exchange.getExchangeExtension().handoverCompletions());
        work.end(exchange);
    }

    /** Reports that the consumer's processor threw instead of calling back. */
    public void fail(Throwable exception) {
        work.abandon(Failure.of(exception));
    }

    /** Whether the outcome is decided. */
    public boolean isSettled() {
        return settled;
    }

    private void settle(@Nullable Failure failure) {
        settled = true;
        for (int i = 0; i < deliveries.size(); i++) {
            Failure own = items == null ? null : Failure.of(items.get(i));
            policy.settle(deliveries.get(i), own != null ? own : failure, own != null || deliveries.size() == 1);
        }
    }
}
