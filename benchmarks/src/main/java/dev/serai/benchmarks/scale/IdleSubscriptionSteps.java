package dev.serai.benchmarks.scale;

import static com.google.common.base.Preconditions.checkState;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.benchmarks.Payloads;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * The steps with many idle subscriptions, ten to a topic, each with a subscriber that waits. They use the broker's API,
 * because each Camel route would need a thread.
 */
final class IdleSubscriptionSteps {

    private static final int PER_TOPIC = 10;

    private IdleSubscriptionSteps() {}

    /** Leaves the broker open, so that the restart has a write-ahead log to recover. */
    static void create(StepRecorder recorder, int size) throws Exception {
        Broker broker = Brokers.open("file:" + recorder.data());
        recorder.time("create", () -> {
            all(
                    size / PER_TOPIC,
                    i -> broker.createTopic(Topic.newBuilder().setName(topic(i)).build()));
            all(
                    size,
                    i -> broker.createSubscription(Subscription.newBuilder()
                            .setName(subscription(i))
                            .setTopic(topic(i / PER_TOPIC))
                            .build()));
        });
    }

    static void idle(StepRecorder recorder, int size) throws Exception {
        try (Broker broker = Brokers.open("file:" + recorder.data())) {
            List<Subscriber> subscribers =
                    all(size, i -> broker.subscribe(subscription(i), SubscriberOptions.DEFAULTS));
            recorder.recordRestart();
            var woken = CompletableFuture.allOf(
                    subscribers.stream().map(Subscriber::whenReady).toArray(CompletableFuture<?>[]::new));
            recorder.recordLiveHeap();
            recorder.recordIdleCpu();
            recorder.time("one message to each", () -> {
                all(size / PER_TOPIC, i -> broker.publish(topic(i), List.of(message(i))));
                woken.get(1, TimeUnit.MINUTES);
                for (int i = 0; i < size; i++) {
                    List<Delivery> got = subscribers.get(i).receive(2, Duration.ZERO);
                    checkState(
                            got.size() == 1
                                    && got.get(0)
                                            .message()
                                            .getData()
                                            .equals(message(i / PER_TOPIC).getData()),
                            "%s did not get just its topic's message",
                            subscription(i));
                    got.get(0).ack();
                }
            });
        }
    }

    /** Makes every call before it waits for any. */
    private static <T> List<T> all(int count, IntFunction<CompletableFuture<T>> call) {
        List<CompletableFuture<T>> calls =
                IntStream.range(0, count).mapToObj(call).toList();
        return calls.stream().map(CompletableFuture::join).toList();
    }

    private static PubsubMessage message(int number) {
        return PubsubMessage.newBuilder()
                .setData(ByteString.copyFrom(Payloads.numbered(number)))
                .build();
    }

    private static String topic(int number) {
        return "projects/local/topics/topic-" + number;
    }

    private static String subscription(int number) {
        return "projects/local/subscriptions/reader-" + number;
    }
}
