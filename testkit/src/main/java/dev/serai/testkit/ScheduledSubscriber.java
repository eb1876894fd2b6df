package dev.serai.testkit;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.internal.rules.Names;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * A subscriber that gives its consumer messages when the {@link DeliveryScheduler} allows it, and records their acks.
 * The scheduler's monitor guards it.
 *
 * <p>Chaos keeps the order of a key without any rule for that. It shuffles only what the broker has leased, which is
 * never two messages of one ordering key. It makes a duplicate by losing an ack, so the broker holds back the key's
 * next message as usual.
 */
final class ScheduledSubscriber implements Subscriber {

    /**
     * A thread that will wait this long for a message is idle. One with a shorter wait is polling, or filling a batch.
     */
    private static final Duration IDLE_WAIT = Duration.ofSeconds(1);

    private final Subscriber subscriber;
    private final Subscription settings;
    private final boolean acksManually;
    private final DeliveryScheduler scheduler;
    private final MessageRecorder recorder;

    /** Taken from the broker, and not yet given to the consumer. */
    private final List<Delivery> fetched = new ArrayList<>();

    private final Set<Thread> busyThreads = new HashSet<>();
    private boolean hasTurn;
    private boolean closed;

    ScheduledSubscriber(
            Subscriber subscriber,
            Subscription settings,
            boolean acksManually,
            DeliveryScheduler scheduler,
            MessageRecorder recorder) {
        this.subscriber = subscriber;
        this.settings = settings;
        this.acksManually = acksManually;
        this.scheduler = scheduler;
        this.recorder = recorder;
    }

    String subscription() {
        return settings.getName();
    }

    /** Says that the consumer is busy, if it is. One with manual acks may be idle while messages are unacked. */
    Optional<String> describeWork() {
        boolean busy = hasTurn || (acksManually ? !busyThreads.isEmpty() : subscriber.unsettled() > fetched.size());
        return busy
                ? Optional.of("the consumer of " + Names.id(subscription()) + " has a message in hand")
                : Optional.empty();
    }

    /** Takes what the broker has ready, and tells whether there is anything to deliver. */
    boolean fetchNext() throws InterruptedException {
        try {
            fetch(1);
        } catch (BrokerException ended) {
            // The consumer hears of it from its own call.
        }
        return !fetched.isEmpty();
    }

    void giveTurn() {
        hasTurn = true;
    }

    void forgetFetched() {
        fetched.clear();
        hasTurn = false;
    }

    @Override
    public List<Delivery> receive(int max, Duration wait) throws InterruptedException {
        boolean idle = wait.compareTo(IDLE_WAIT) >= 0;
        long deadline = System.nanoTime() + TimeUnit.NANOSECONDS.convert(wait);
        synchronized (scheduler) {
            if (idle) {
                busyThreads.remove(Thread.currentThread());
            }
            while (!closed) {
                // A poll may come from within a delivery, so it cannot wait for that one's turn to end.
                boolean mayTake = hasTurn || !idle || scheduler.chaos() == null;
                if (mayTake) {
                    fetch(max);
                    if (!fetched.isEmpty()) {
                        return take(max);
                    }
                }
                long left = deadline - System.nanoTime();
                if (left <= 0) {
                    break;
                }
                // If the broker is ready by now, the wake-up runs on this thread, and a wait would miss it.
                boolean woken = mayTake
                        && subscriber.whenReady().thenRun(scheduler::wake).isDone();
                if (!woken) {
                    TimeUnit.NANOSECONDS.timedWait(scheduler, left);
                }
            }
            return List.of();
        }
    }

    private void fetch(int wanted) throws InterruptedException {
        int room = scheduler.chaos() == null ? wanted - fetched.size() : Integer.MAX_VALUE;
        if (room > 0) {
            fetched.addAll(subscriber.receive(room, Duration.ZERO));
        }
    }

    private List<Delivery> take(int max) {
        ChaosRandom chaos = scheduler.chaos();
        if (chaos != null) {
            chaos.shuffle(fetched);
        }
        List<Delivery> first = fetched.subList(0, Math.min(max, fetched.size()));
        List<Delivery> taken =
                first.stream().<Delivery>map(RecordedDelivery::new).toList();
        first.clear();
        taken.forEach(delivery -> recorder.delivered(delivery.message()));
        hasTurn = false;
        busyThreads.add(Thread.currentThread());
        return taken;
    }

    @Override
    public CompletableFuture<Void> whenReady() {
        synchronized (scheduler) {
            return fetched.isEmpty() ? subscriber.whenReady() : CompletableFuture.allOf();
        }
    }

    @Override
    public void pause() {
        synchronized (scheduler) {
            subscriber.pause();
            handBack();
        }
    }

    @Override
    public void resume() {
        synchronized (scheduler) {
            subscriber.resume();
        }
    }

    @Override
    public int unsettled() {
        synchronized (scheduler) {
            // Camel's shutdown would wait for the acks that a finished test will never send.
            return acksManually && scheduler.isFinished() ? 0 : subscriber.unsettled() - fetched.size();
        }
    }

    @Override
    public int heldDepth() {
        return subscriber.heldDepth();
    }

    @Override
    public void close() {
        synchronized (scheduler) {
            closed = true;
            subscriber.close();
            handBack();
            scheduler.remove(this);
            scheduler.wake();
        }
    }

    private void handBack() {
        fetched.forEach(Delivery::release);
        forgetFetched();
        busyThreads.clear();
    }

    final class RecordedDelivery implements Delivery {

        private final Delivery delivery;
        private volatile boolean claimed;

        RecordedDelivery(Delivery delivery) {
            this.delivery = delivery;
        }

        @Override
        public PubsubMessage message() {
            return delivery.message();
        }

        @Override
        public int attempt() {
            return delivery.attempt();
        }

        @Override
        public boolean isolated() {
            return delivery.isolated();
        }

        @Override
        public boolean ack() {
            return settle(() -> {
                if (isAckLost()) {
                    return delivery.release();
                }
                boolean acked = delivery.ack();
                if (acked) {
                    recordAck();
                }
                return acked;
            });
        }

        /** The broker's own delivery, which is what its transactions take. */
        Delivery original() {
            return delivery;
        }

        void recordAck() {
            recorder.acked(subscription(), delivery);
        }

        /** A claimed key is stored by the ack, and the broker would drop the duplicate before any route saw it. */
        boolean isAckLost() {
            ChaosRandom chaos = scheduler.chaos();
            return chaos != null
                    && !claimed
                    && !settings.getEnableExactlyOnceDelivery()
                    && chaos.losesAck(subscription(), message().getMessageId());
        }

        @Override
        public boolean nack(String reason) {
            return settle(() -> delivery.nack(reason));
        }

        @Override
        public boolean nack(String reason, Duration delay) {
            return settle(() -> delivery.nack(reason, delay));
        }

        @Override
        public boolean release() {
            return settle(delivery::release);
        }

        @Override
        public boolean releaseAndPause(String reason) {
            return settle(() -> delivery.releaseAndPause(reason));
        }

        @Override
        public boolean deadLetter(String reason) {
            return settle(() -> delivery.deadLetter(reason));
        }

        @Override
        public void extend(Duration duration) {
            delivery.extend(duration);
        }

        @Override
        public CompletableFuture<Boolean> claim(String key, Duration retention) {
            claimed = true;
            return delivery.claim(key, retention);
        }

        private boolean settle(BooleanSupplier outcome) {
            synchronized (scheduler) {
                scheduler.wake();
                return outcome.getAsBoolean();
            }
        }
    }
}
