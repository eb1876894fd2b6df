package dev.serai.testkit;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@PubsubTest
class ScheduledSubscriberTest {

    @Test
    @Timeout(30)
    void aMessageThatComesJustBeforeTheWaitIsNotSleptThrough(TestPubsub pubsub) throws Exception {
        Broker broker = pubsub.broker();
        String topic = "projects/shop/topics/orders";
        await(broker.createTopic(Topic.newBuilder().setName(topic).build()));
        Subscription settings = await(broker.createSubscription(Subscription.newBuilder()
                .setName("projects/shop/subscriptions/billing")
                .setTopic(topic)
                .build()));
        try (Subscriber real =
                await(broker.subscribe(settings.getName(), new SubscriberOptions(1, 1_000, Duration.ZERO)))) {
            Subscriber late = Reflection.newProxy(Subscriber.class, (proxy, method, arguments) -> {
                if (method.getName().equals("whenReady")) {
                    pubsub.publish(topic, "A-1");
                    var ready = real.whenReady();
                    await(ready);
                    return ready;
                }
                return method.invoke(real, arguments);
            });
            DeliveryScheduler scheduler =
                    new DeliveryScheduler(broker, new SteppedClock(), Duration.ZERO, Stream::empty, null);
            ScheduledSubscriber scheduled =
                    new ScheduledSubscriber(late, settings, false, scheduler, new MessageRecorder());

            assertThat(scheduled.receive(1, Duration.ofDays(1))).hasSize(1);
        }
    }
}
