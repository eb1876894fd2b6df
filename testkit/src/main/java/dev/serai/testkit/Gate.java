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
 * Stands between the broker's subscriber and its consumer, under the monitor of {@link Traffic}.
 *
 * <p>Chaos needs no rules of its own here. It shuffles what the broker has leased, which is never two messages of one
 * ordering key; and a duplicate is an ack that was lost, so the broker holds back the key's next message as usual.
 */
final class Gate implements Subscriber {

    /** A thread that asks for a message and will not wait this long is polling, or filling a batch. */
    private static final Duration RESTING = Duration.ofSeconds(1);

    private final Subscriber subscriber;
    private final Subscription settings;
    private final boolean acksByHand;
    private final Traffic traffic;
    private final Ledger ledger;

    /** Taken from the broker, and not yet given to the consumer. */
    private final List<Delivery> held = new ArrayList<>();

    private final Set<Thread> working = new HashSet<>();
    private boolean hasTurn;
    private boolean closed;

    Gate(Subscriber subscriber, Subscription settings, boolean acksByHand, Traffic traffic, Ledger ledger) {
        this.subscriber = subscriber;
        this.settings = settings;
        this.acksByHand = acksByHand;
        this.traffic = traffic;
        this.ledger = ledger;
    }

    String subscription() {
        return settings.getName();
    }

    /** What the consumer is busy with. One that acks by hand may be idle with messages unacked. */
    Optional<String> work() {
        boolean busy = hasTurn || (acksByHand ? !working.isEmpty() : subscriber.unsettled() > held.size());
        return busy
                ? Optional.of("the consumer of " + Names.id(subscription()) + " has a message in hand")
                : Optional.empty();
    }

    /** Tells whether there is anything to deliver. */
    boolean load() throws InterruptedException {
        try {
            fetch(1);
        } catch (BrokerException ended) {
            // The consumer hears of it from its own call.
        }
        return !held.isEmpty();
    }

    void giveTurn() {
        hasTurn = true;
    }

    @Override
    public List<Delivery> receive(int max, Duration wait) throws InterruptedException {
        boolean resting = wait.compareTo(RESTING) >= 0;
        long deadline = System.nanoTime() + TimeUnit.NANOSECONDS.convert(wait);
        synchronized (traffic) {
            if (resting) {
                working.remove(Thread.currentThread());
            }
            while (!closed) {
                // A poll may come from within a delivery, so it cannot wait for that one's turn to end.
                boolean mayTake = hasTurn || !resting || traffic.dice() == null;
                if (mayTake) {
                    fetch(max);
                    if (!held.isEmpty()) {
                        return take(max);
                    }
                }
                long left = deadline - System.nanoTime();
                if (left <= 0) {
                    break;
                }
                // If the broker is ready by now, the wake-up runs on this thread, and a wait would miss it.
                boolean woken =
                        mayTake && subscriber.whenReady().thenRun(traffic::wake).isDone();
                if (!woken) {
                    TimeUnit.NANOSECONDS.timedWait(traffic, left);
                }
            }
            return List.of();
        }
    }

    private void fetch(int wanted) throws InterruptedException {
        int room = traffic.dice() == null ? wanted - held.size() : Integer.MAX_VALUE;
        if (room > 0) {
            held.addAll(subscriber.receive(room, Duration.ZERO));
        }
    }

    private List<Delivery> take(int max) {
        Dice dice = traffic.dice();
        if (dice != null) {
            dice.shuffle(held);
        }
        List<Delivery> first = held.subList(0, Math.min(max, held.size()));
        List<Delivery> taken = first.stream().<Delivery>map(Watched::new).toList();
        first.clear();
        taken.forEach(delivery -> ledger.delivered(delivery.message()));
        hasTurn = false;
        working.add(Thread.currentThread());
        return taken;
    }

    @Override
    public CompletableFuture<Void> whenReady() {
        synchronized (traffic) {
            return held.isEmpty() ? subscriber.whenReady() : CompletableFuture.allOf();
        }
    }

    @Override
    public void pause() {
        synchronized (traffic) {
            subscriber.pause();
            handBack();
        }
    }

    @Override
    public void resume() {
        synchronized (traffic) {
            subscriber.resume();
        }
    }

    @Override
    public int unsettled() {
        synchronized (traffic) {
            // Camel's shutdown would wait for the acks that a finished test will never send.
            return acksByHand && traffic.isFinished() ? 0 : subscriber.unsettled() - held.size();
        }
    }

    @Override
    public void close() {
        synchronized (traffic) {
            closed = true;
            subscriber.close();
            handBack();
            traffic.remove(this);
            traffic.wake();
        }
    }

    private void handBack() {
        held.forEach(Delivery::release);
        held.clear();
        working.clear();
        hasTurn = false;
    }

    private final class Watched implements Delivery {

        private final Delivery delivery;
        private volatile boolean claimed;

        Watched(Delivery delivery) {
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
                if (isLost()) {
                    return delivery.release();
                }
                boolean acked = delivery.ack();
                if (acked) {
                    ledger.acked(subscription(), delivery);
                }
                return acked;
            });
        }

        /** A claimed key is stored by the ack, and the broker would drop the duplicate before any route saw it. */
        private boolean isLost() {
            Dice dice = traffic.dice();
            return dice != null
                    && !claimed
                    && !settings.getEnableExactlyOnceDelivery()
                    && dice.losesAck(subscription(), message().getMessageId());
        }

        @Override
        public boolean nack(String reason) {
            return settle(() -> delivery.nack(reason));
        }

        @Override
        public boolean release() {
            return settle(delivery::release);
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
            synchronized (traffic) {
                traffic.wake();
                return outcome.getAsBoolean();
            }
        }
    }
}
