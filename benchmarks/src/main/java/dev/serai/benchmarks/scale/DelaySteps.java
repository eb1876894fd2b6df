package dev.serai.benchmarks.scale;

import static com.google.common.base.Preconditions.checkState;
import static dev.serai.broker.BrokerException.await;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.benchmarks.DeliveryChecker;
import dev.serai.benchmarks.Payloads;
import dev.serai.benchmarks.PerformanceTarget;
import dev.serai.benchmarks.Pipeline;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.Brokers;
import dev.serai.broker.PublishAttributes;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.camel.PubsubComponent;
import dev.serai.camel.PubsubConstants;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAccumulator;
import org.apache.camel.Processor;

/**
 * The steps in which messages wait for their times across a crash. Some then come at those times, and the rest all at
 * once.
 */
final class DelaySteps {

    /** About the size of a reminder. */
    private static final int LENGTH = 100;

    private static final long PUBLISHED_AT =
            Instant.parse("2030-01-01T00:00:00Z").toEpochMilli();
    private static final long FIRST_DUE = PUBLISHED_AT + Duration.ofDays(300).toMillis();
    private static final long SPACING_MILLIS = 10;
    private static final int TIMED_MESSAGES = 1_000;

    /** Shares no factor with a power of ten, so multiplying by it scatters the times without repeating one. */
    private static final long SCATTER = 6_180_339;

    private static final String ORDERS = "projects/local/topics/orders";
    private static final String QUIET = "projects/local/topics/quiet";
    private static final String WATCH = "projects/local/subscriptions/watch";

    /** The machine's clock, with a wall time that can be set. */
    private static final class SettableClock implements BrokerClock {

        private volatile long wallAtOrigin = PUBLISHED_AT;

        void set(long wallMillis) {
            wallAtOrigin = wallMillis - elapsedMillis();
        }

        @Override
        public long wallMillis() {
            return wallAtOrigin + elapsedMillis();
        }

        @Override
        public long elapsedMillis() {
            return SYSTEM.elapsedMillis();
        }

        @Override
        public void parkUntil(long elapsedMillis) {
            SYSTEM.parkUntil(elapsedMillis);
        }
    }

    private DelaySteps() {}

    /** Leaves the broker open, so that the restart has a write-ahead log to recover. */
    static void schedule(StepRecorder recorder, int size) throws Exception {
        Broker broker = Brokers.open("file:" + recorder.data(), new SettableClock());
        Pipeline pipeline = pipeline(broker, new DeliveryChecker());
        pipeline.customize((message, number) -> {
            message.setBody(Payloads.numbered(number, LENGTH));
            message.setHeader(PubsubConstants.DELIVER_AT, Instant.ofEpochMilli(dueMillis(number, size)));
        });
        recorder.time("publish", () -> pipeline.sendUpTo(size));
        checkState(scheduled(broker) == size, "Not all are scheduled");
        recorder.recordLiveHeap();
        recorder.recordDisk();
    }

    static void deliver(StepRecorder recorder, int size) throws Exception {
        SettableClock clock = new SettableClock();
        LongAccumulator earliest = new LongAccumulator(Math::min, Long.MAX_VALUE);
        LongAccumulator latest = new LongAccumulator(Math::max, 0);
        DeliveryChecker checker = new DeliveryChecker(LENGTH, Duration.ofSeconds(30));
        checker.listen(number -> {
            long due = dueMillis(number, size);
            earliest.accumulate(clock.wallMillis() - due);
            if (due < FIRST_DUE + TIMED_MESSAGES * SPACING_MILLIS) {
                latest.accumulate(clock.wallMillis() - due);
            }
            if (number == 0) {
                recorder.recordRestart();
            }
        });
        try (Broker broker = Brokers.open("file:" + recorder.data(), clock);
                Pipeline pipeline = pipeline(broker, checker)) {
            pipeline.consume();
            clock.set(FIRST_DUE);
            checkState(StepRecorder.eventually(() -> scheduled(broker) < size - TIMED_MESSAGES), "None came due");
            Thread.sleep(1_000);
            recorder.record(PerformanceTarget.below("latest when idle, ms", (double) latest.get(), 1_000));

            clock.set(FIRST_DUE + size * SPACING_MILLIS);
            recorder.time("all the rest at once", () -> {
                long quiet = latestOnQuietTopic(broker);
                recorder.record(
                        PerformanceTarget.below("latest on another topic meanwhile, ms", (double) quiet, 1_000));
                checker.await(size);
            });
            checkState(earliest.get() >= 0, "A message came %s ms early", -earliest.get());
            StepRecorder.awaitBacklog(pipeline, 0, 0);
        }
    }

    /**
     * Sends one delayed message after another through a second topic, until the first has none scheduled. Returns the
     * longest lateness.
     */
    private static long latestOnQuietTopic(Broker broker) throws InterruptedException {
        await(broker.createTopic(Topic.newBuilder().setName(QUIET).build()));
        await(broker.createSubscription(
                Subscription.newBuilder().setName(WATCH).setTopic(QUIET).build()));
        long latest = 0;
        try (Subscriber watch = await(broker.subscribe(WATCH, SubscriberOptions.DEFAULTS))) {
            while (scheduled(broker) > 0) {
                long due = broker.clock().wallMillis() + 100;
                PubsubMessage message = PubsubMessage.newBuilder()
                        .setData(ByteString.copyFromUtf8("quiet"))
                        .putAttributes(
                                PublishAttributes.DELIVER_AT,
                                Instant.ofEpochMilli(due).toString())
                        .build();
                await(broker.publish(QUIET, List.of(message)));
                watch.receive(1, Duration.ofMinutes(1)).get(0).ack();
                latest = Math.max(latest, broker.clock().wallMillis() - due);
            }
        }
        return latest;
    }

    private static Pipeline pipeline(Broker broker, Processor consumer) throws Exception {
        PubsubComponent pubsub = new PubsubComponent();
        pubsub.setBrokerInstance(broker);
        return new Pipeline(pubsub, "pubsub:orders", Map.of("pubsub:billing?topic=orders", consumer));
    }

    private static long dueMillis(int number, int size) {
        return FIRST_DUE + (number * SCATTER % size) * SPACING_MILLIS;
    }

    private static long scheduled(Broker broker) {
        return await(broker.topicStatus(ORDERS)).scheduled();
    }
}
