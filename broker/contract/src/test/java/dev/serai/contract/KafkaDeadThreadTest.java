package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Leadership;
import dev.serai.broker.Subscriber;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A node goes down when a thread that it needs dies, and another takes its work over. */
class KafkaDeadThreadTest extends KafkaFixture {

    private static final String CAUSE = "no memory, as the test says";

    private volatile boolean deliveryThreadFails;

    @Test
    void aFetcherDies() {
        goesDown(
                node("", hooks.setting()),
                () -> hooks.onRead(record -> {
                    if (record.topic().contains("orders")) {
                        throw new OutOfMemoryError(CAUSE);
                    }
                }));
    }

    @Test
    void theDeliveryThreadDies() {
        var usual = options;
        options = usual.withClock(new BrokerClock() {
            @Override
            public long wallMillis() {
                return clock.wallMillis();
            }

            @Override
            public long elapsedMillis() {
                return clock.elapsedMillis();
            }

            @Override
            public void parkUntil(long elapsedMillis) {
                if (deliveryThreadFails) {
                    throw new OutOfMemoryError(CAUSE);
                }
                clock.parkUntil(elapsedMillis);
            }
        });
        Broker failing = node();
        options = usual;

        goesDown(failing, () -> deliveryThreadFails = true);
    }

    private void goesDown(Broker node, Runnable causeFailure) {
        create(named("billing"));
        Subscriber subscriber = subscribeAt(node);
        publishKeyed("A1");
        take(subscriber, 1);
        Leadership term = await(node.lead("reader"));
        CompletableFuture<Leadership> successor = broker.lead("reader");

        causeFailure.run();
        publishKeyed("A2");

        eventually(() -> node.health().detail().contains(CAUSE));
        assertThat(isUp(node)).isFalse();
        assertThat(refusal(Code.UNAVAILABLE, node.publish(topic("orders"), messages("no"))))
                .contains(CAUSE);
        assertThatThrownBy(() -> take(subscriber, 2))
                .isInstanceOf(BrokerException.class)
                .hasMessageContaining(CAUSE);
        assertThat(term.ended()).succeedsWithin(TIMEOUT);
        assertThat(successor).succeedsWithin(TIMEOUT);
        assertThat(texts(take(subscribe("billing"), 2))).containsExactlyInAnyOrder("A1", "A2");
    }
}
