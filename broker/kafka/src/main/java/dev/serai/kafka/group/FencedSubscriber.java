package dev.serai.kafka.group;

import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Starts nothing while its node cannot prove its ownership, as after a long pause: what it prefetched may be another's by now. */
record FencedSubscriber(Subscriber subscriber, OwnershipCheck ownership) implements Subscriber {

    @Override
    public List<Delivery> receive(int max, Duration wait) throws InterruptedException {
        List<Delivery> started = subscriber.receive(max, wait);
        while (!started.isEmpty() && !ownership.isProven()) {
            started.forEach(Delivery::release);
            started = subscriber.receive(max, wait);
        }
        return started;
    }

    @Override
    public CompletableFuture<Void> whenReady() {
        return subscriber.whenReady();
    }

    @Override
    public void pause() {
        subscriber.pause();
    }

    @Override
    public void resume() {
        subscriber.resume();
    }

    @Override
    public int unsettled() {
        return subscriber.unsettled();
    }

    @Override
    public int heldDepth() {
        return subscriber.heldDepth();
    }

    @Override
    public void close() {
        subscriber.close();
    }
}
