package dev.serai.camel.ack;

import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Transaction;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/**
 * The transaction of one exchange of a consumer with {@code transacted=true}. The exchange and its awaited copies find
 * it through their {@link AckScope}. It is committed with the ack once all of their work has succeeded, and is
 * otherwise rolled back. Any thread may call it.
 */
public final class ConsumerTransaction {
    private final TransactedConsumer consumer;
    private final WorkScope work;
    private final Transaction transaction;

    /** Guarded by this object's monitor. */
    private final List<PolledMessage> polled = new ArrayList<>();

    private volatile boolean rolledBack;

    ConsumerTransaction(TransactedConsumer consumer, WorkScope work, List<Delivery> deliveries) {
        this.consumer = consumer;
        this.work = work;
        transaction = consumer.broker().newTransaction();
        // With the acks in it, the end of a lease frees what it holds, even if the exchange never ends.
        deliveries.forEach(transaction::ack);
    }

    /**
     * The transaction that an exchange's publish to an endpoint, or its poll of one, has to join; null if there is none.
     *
     * @param broker the endpoint's
     * @throws IllegalStateException if it cannot join; the message then fails, whatever the route does next
     */
    public static @Nullable ConsumerTransaction toJoin(Exchange exchange, Endpoint endpoint, Broker broker) {
        AckScope scope = AckScope.of(exchange);
        ConsumerTransaction found = scope == null ? null : scope.work().transaction();
        if (scope == null || found == null) {
            return null;
        }
        String refusal = found.consumer.refusal(endpoint, broker, IdempotentStep.encloses(scope));
        if (refusal != null) {
            IllegalStateException refused = new IllegalStateException(refusal);
            // The route is at fault, so no handler may have the message acked without its output.
            scope.fail(ExchangeFailure.of(refused));
            throw refused;
        }
        return found;
    }

    /**
     * Holds messages until the commit. Those that come after a rollback, or after the end of a lease, are dropped like
     * the others.
     *
     * @throws BrokerException as {@link Transaction#publish} does
     */
    public void publish(String topic, List<PubsubMessage> messages) {
        try {
            transaction.publish(topic, messages);
        } catch (BrokerException refusal) {
            if (rolledBack || refusal.code() == Code.ABORTED) {
                return;
            }
            if (refusal.code() == Code.UNAVAILABLE) {
                // The message is not at fault, so it uses no attempt, and no handler of the route can have it acked.
                rolledBack = true;
                ExchangeFailure.markAsRejection(refusal);
                work.fail(ExchangeFailure.of(refusal));
            }
            throw refusal;
        }
    }

    boolean isRolledBack() {
        return rolledBack;
    }

    /** Its ack joins the commit, unless it has failed by then. */
    synchronized void join(PolledMessage message) {
        polled.add(message);
    }

    /** Drops what was published. The messages that were polled fail with the exchange. */
    void rollBack(ExchangeFailure failure) {
        rolledBack = true;
        transaction.close();
        polled().forEach(message -> message.settle(failure));
    }

    /**
     * Commits, and does not wait for the write.
     *
     * @param onRefusal settles the deliveries if nothing was committed
     */
    void commit(Consumer<ExchangeFailure> onRefusal) {
        List<PolledMessage> joined = polled();
        Consumer<ExchangeFailure> refuse = failure -> {
            onRefusal.accept(failure);
            joined.forEach(message -> message.settle(failure));
        };
        consumer.watch(
                BrokerException.attempt(() -> {
                    joined.forEach(message -> message.ackIn(transaction));
                    return transaction.commit();
                }),
                refuse);
    }

    private synchronized List<PolledMessage> polled() {
        return List.copyOf(polled);
    }
}
