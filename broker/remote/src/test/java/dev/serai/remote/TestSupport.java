package dev.serai.remote;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** The names and the short cuts that this module's tests share. */
final class TestSupport {

    static final String TOPIC = "projects/shop/topics/orders";
    static final String BILLING = "projects/shop/subscriptions/billing";
    static final Duration MAX_WAIT = ofSeconds(30);

    private TestSupport() {}

    static PubsubMessage keyed(String text) {
        return PubsubMessage.newBuilder()
                .setData(ByteString.copyFromUtf8(text))
                .setOrderingKey(text.substring(0, 1))
                .build();
    }

    static Subscription.Builder billing() {
        return Subscription.newBuilder().setName(BILLING).setTopic(TOPIC);
    }

    /** Waits for the next delivery, which must be of this text. */
    static Delivery next(Subscriber subscriber, String text) throws InterruptedException {
        List<Delivery> received = subscriber.receive(1, MAX_WAIT);
        assertThat(received)
                .extracting(delivery -> delivery.message().getData().toStringUtf8())
                .containsExactly(text);
        return received.get(0);
    }

    static BrokerException failureOf(CompletableFuture<?> answer) {
        assertThat(answer).failsWithin(MAX_WAIT);
        return catchThrowableOfType(BrokerException.class, () -> await(answer));
    }

    static ConditionFactory eventually() {
        return Awaitility.await().atMost(MAX_WAIT).pollDelay(Duration.ZERO).pollInterval(ofMillis(5));
    }
}
