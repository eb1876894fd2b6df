package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Pulls;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemoryPullTest extends PullContract {

    @Override
    Backend open(BrokerOptions options) {
        return new MemoryContractTest().open(options);
    }

    /** The new broker gives its subscriptions and messages the same numbers as the old one did. */
    @Test
    void anAckIdOfABrokerThatIsGoneSettlesNothingInTheNext() {
        create(named("plain"));
        publish("old");
        Pulls.Stream stream = await(broker.pulls().open(subscription("plain"), 1, 1));
        String stale = next(stream, "old").get(0).getAckId();
        restart();
        createTopic("orders");
        createBilling();
        create(named("plain"));
        publish("new");

        await(broker.pulls().acknowledge(subscription("plain"), List.of(stale)));

        assertThat(backlog("plain")).containsExactly("new");
    }
}
