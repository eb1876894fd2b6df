package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;

import dev.serai.broker.Broker;
import dev.serai.broker.admin.SubscriptionStatus;
import java.util.function.Function;

/**
 * An empty broker under test.
 *
 * @param figures those of a subscription, from whoever holds its messages
 * @param rest stops whatever else the broker needed
 */
record Backend(Broker broker, Function<String, SubscriptionStatus> figures, Runnable rest) implements AutoCloseable {

    /** With the figures of the keeper, which holds the messages and is closed last. */
    Backend(Broker broker, Broker keeper, Runnable between) {
        this(broker, name -> await(keeper.subscriptionStatus(name)), () -> {
            between.run();
            keeper.close();
        });
    }

    static Backend embedded(Broker broker) {
        return new Backend(broker, broker, () -> {});
    }

    @Override
    public void close() {
        broker.close();
        rest.run();
    }
}
