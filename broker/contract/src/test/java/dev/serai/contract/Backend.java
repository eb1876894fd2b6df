package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;

import dev.serai.broker.Broker;
import dev.serai.broker.admin.SubscriptionStatus;
import java.util.function.Function;

/**
 * An empty broker under test.
 *
 * @param status returns a subscription's status, from the broker that stores its messages
 * @param cleanUp stops whatever else the broker needed
 */
record Backend(Broker broker, Function<String, SubscriptionStatus> status, Runnable cleanUp) implements AutoCloseable {

    /** Takes the status from {@code storing}, the broker that stores the messages, and closes that one last. */
    Backend(Broker broker, Broker storing, Runnable beforeStoringCloses) {
        this(broker, name -> await(storing.subscriptionStatus(name)), () -> {
            beforeStoringCloses.run();
            storing.close();
        });
    }

    static Backend embedded(Broker broker) {
        return new Backend(broker, broker, () -> {});
    }

    @Override
    public void close() {
        broker.close();
        cleanUp.run();
    }
}
