package dev.serai.camel.ack;

import dev.serai.broker.Delivery;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.camel.Exchange;
import org.apache.camel.Ordered;
import org.apache.camel.support.SynchronizationAdapter;
import org.jspecify.annotations.Nullable;

/**
 * A message that {@code pollEnrich} or a {@code ConsumerTemplate} has taken. It is settled when the exchange that
 * polled it has finished, with all of its copies.
 */
public final class PolledMessage extends SynchronizationAdapter {

    private static final String PROPERTY = "CamelPubsubPolledMessage";

    private final Exchange exchange;
    private final AckPolicy policy;
    private final Delivery delivery;
    private final AtomicBoolean settled = new AtomicBoolean();

    private PolledMessage(Exchange exchange, AckPolicy policy, Delivery delivery) {
        this.exchange = exchange;
        this.policy = policy;
        this.delivery = delivery;
    }

    /**
     * Ties a delivery to the work that takes it.
     *
     * @param exchange the one that carries the message
     * @param poller the one that is being enriched; without it, the caller ends the message's own unit of work
     */
    public static void attach(Exchange exchange, AckPolicy policy, Delivery delivery, @Nullable Exchange poller) {
        PolledMessage polled = new PolledMessage(exchange, policy, delivery);
        AckScope scope = poller == null ? null : AckScope.of(poller);
        WorkScope running = scope == null ? null : scope.work().hold();
        if (running != null) {
            running.onOutcomeSettle(policy, polled::settle);
            running.release();
        } else {
            begin(poller != null ? poller : exchange).onOutcomeSettle(policy, polled::settle);
        }
        if (poller != null) {
            // Camel moves this to the poller once the message is aggregated.
            exchange.getExchangeExtension().addOnCompletion(polled);
            poller.setProperty(PROPERTY, polled);
        }
    }

    private static WorkScope begin(Exchange exchange) {
        WorkScope work = WorkScope.root(exchange);
        exchange.getExchangeExtension().addOnCompletion(new SynchronizationAdapter() {
            @Override
            public void onDone(Exchange ended) {
                work.end(ended);
            }

            @Override
            public boolean allowHandover() {
                return false;
            }

            @Override
            public int getOrder() {
                return Ordered.LOWEST;
            }
        });
        return work;
    }

    /**
     * Ends a step that polls. When an aggregation strategy throws or returns null, Camel forgets the polled exchange. Its
     * message was not used, so it fails even if the route goes on to succeed, and a retry of the poll can get it.
     */
    static void afterPoll(Exchange poller) {
        if (poller.removeProperty(PROPERTY) instanceof PolledMessage polled
                && polled.exchange.getExchangeExtension().containsOnCompletion(polled)) {
            ExchangeFailure failure = ExchangeFailure.of(poller);
            polled.settle(
                    failure != null ? failure : new ExchangeFailure("its aggregation strategy returned no exchange"));
        }
    }

    /** Camel 4.22 ends the polled exchange itself when the aggregation strategy throws. */
    @Override
    public void onFailure(Exchange ended) {
        if (ended.equals(exchange)) {
            settle(ExchangeFailure.of(ended));
        }
    }

    private void settle(@Nullable ExchangeFailure failure) {
        if (settled.compareAndSet(false, true)) {
            policy.settle(delivery, failure, true);
        }
    }
}
