package dev.serai.app;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.ManualClock;
import dev.serai.broker.Pulls;
import dev.serai.broker.spi.BrokerServer;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** {@code serai pull}, when a write of its output blocks for longer than the ack deadline. */
class SlowReaderTest {

    private static final String ORDERS = "projects/shop/topics/orders";
    private static final String BILLING = "projects/shop/subscriptions/billing";

    private final ManualClock clock = new ManualClock(Instant.parse("2026-03-04T05:06:07Z"));
    private final CompletableFuture<Boolean> extended = new CompletableFuture<>();

    @Test
    void theLeaseLastsUntilTheAck() {
        try (Broker broker = Brokers.open("memory:", clock);
                BrokerServer server = BrokerServer.start(
                        watched(broker), new BrokerServer.Settings("127.0.0.1", 0, "shop", null, false, null))) {
            await(broker.createTopic(Topic.newBuilder().setName(ORDERS).build()));
            // Such a subscription refuses a late ack.
            await(broker.createSubscription(Subscription.newBuilder()
                    .setName(BILLING)
                    .setTopic(ORDERS)
                    .setAckDeadlineSeconds(10)
                    .setEnableExactlyOnceDelivery(true)
                    .build()));
            await(broker.publish(
                    ORDERS,
                    List.of(PubsubMessage.newBuilder()
                            .setData(ByteString.copyFromUtf8("a"))
                            .build())));
            StringWriter slow = new StringWriter() {
                @Override
                public void write(String text, int offset, int length) {
                    assertThat(extended).succeedsWithin(Duration.ofSeconds(30));
                    clock.advance(Duration.ofSeconds(15));
                    super.write(text, offset, length);
                }
            };
            StringWriter err = new StringWriter();

            int status = Serai.execute(
                    new PrintWriter(slow),
                    new PrintWriter(err),
                    "pull",
                    "billing",
                    "--ack",
                    "--server=127.0.0.1:" + server.port());

            assertThat(status).as(err.toString()).isZero();
            assertThat(slow.toString()).endsWith("  a\n").hasLineCount(1);
            assertThat(extended).isDone();
            assertThat(await(broker.subscriptionStatus(BILLING)).backlogMessages())
                    .isZero();
        }
    }

    private Broker watched(Broker broker) {
        Pulls pulls = Reflection.newProxy(Pulls.class, (proxy, method, arguments) -> {
            Object answer = method.invoke(broker.pulls(), arguments);
            if (method.getName().equals("modifyAckDeadline")) {
                var unused = ((CompletableFuture<?>) answer).thenRun(() -> extended.complete(true));
            }
            return answer;
        });
        return Reflection.newProxy(
                Broker.class,
                (proxy, method, arguments) ->
                        method.getName().equals("pulls") ? pulls : method.invoke(broker, arguments));
    }
}
