package dev.serai.benchmarks.torture.load;

import static dev.serai.broker.BrokerException.await;

import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * Consumes one of the load's subscriptions through a {@link Subscriber}, and records in a history what it does. It
 * nacks now and then. It is not thread-safe.
 */
public final class RecordingConsumer {

    private final LoadSubscription subscription;
    private final History history;
    private final SplittableRandom random;
    private final Subscriber subscriber;

    /** Subscribes, until the broker closes. */
    public RecordingConsumer(Broker broker, LoadSubscription subscription, History history, long seed) {
        this.subscription = subscription;
        this.history = history;
        random = new SplittableRandom(seed);
        subscriber = await(
                broker.subscribe(subscription.fullName(), new SubscriberOptions(200, 8 << 20, Duration.ofHours(1))));
    }

    /** What it consumes. */
    public LoadSubscription subscription() {
        return subscription;
    }

    /** Acks or nacks the messages that come within this time. */
    public void consume(Duration wait) throws InterruptedException {
        consume(wait, failed -> failed.nack("The load nacks this message."));
    }

    /** The same, with the caller's way to nack. */
    public void consume(Duration wait, Consumer<Delivery> nack) throws InterruptedException {
        List<Delivery> deliveries = subscriber.receive(1 + random.nextInt(50), wait);
        history.add(deliveries.stream()
                .map(delivery -> LoadMessages.delivered(subscription, delivery.message()))
                .toList());
        for (Delivery delivery : deliveries) {
            if (random.nextInt(50) == 0
                    || (subscription == LoadSubscription.FUSSY && LoadMessages.isPoison(delivery.message()))) {
                nack.accept(delivery);
            } else {
                history.add(new Event.Acking(subscription.id(), LoadMessages.nameOf(delivery.message())));
                delivery.ack();
            }
        }
    }
}
