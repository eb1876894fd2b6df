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

/** Consumes a lane through a {@link Subscriber}, nacking now and then, and records what it does. For one thread. */
public final class Consumer {

    private final Lane lane;
    private final History history;
    private final SplittableRandom random;
    private final Subscriber subscriber;

    /** Subscribes, until the broker closes. */
    public Consumer(Broker broker, Lane lane, History history, long seed) {
        this.lane = lane;
        this.history = history;
        random = new SplittableRandom(seed);
        subscriber =
                await(broker.subscribe(lane.subscription(), new SubscriberOptions(200, 8 << 20, Duration.ofHours(1))));
    }

    /** Settles the messages that come within this time. */
    public void consume(Duration wait) throws InterruptedException {
        List<Delivery> deliveries = subscriber.receive(1 + random.nextInt(50), wait);
        history.add(deliveries.stream()
                .map(delivery -> Messages.delivered(lane, delivery.message()))
                .toList());
        for (Delivery delivery : deliveries) {
            if (random.nextInt(50) == 0 || (lane == Lane.FUSSY && Messages.isPoison(delivery.message()))) {
                delivery.nack("The load nacks this message.");
            } else {
                history.add(new Event.Acking(lane.id(), Messages.nameOf(delivery.message())));
                delivery.ack();
            }
        }
    }
}
