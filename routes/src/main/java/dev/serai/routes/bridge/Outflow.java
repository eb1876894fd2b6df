package dev.serai.routes.bridge;

import static dev.serai.broker.BrokerException.await;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Capability;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.rules.Names;
import dev.serai.routes.bridge.Parcel.Fate;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Moves a subscription's messages to a target, from one start of the route to its stop. To the {@link Supervisor} it is a
 * source like any other, but its leases outlive a session: what an outage left unconfirmed goes first in the next. On a
 * cluster it hands them back instead, with its share of the subscription, since another node may reach the target.
 */
final class Outflow implements Source {

    private static final Duration READER_POLL = Duration.ofMillis(250);

    /** Longer than it takes to get a share of the subscription again. */
    private static final Duration REJOINING = Duration.ofSeconds(15);

    /** A cluster has to read Kafka for a backlog's figures. */
    private static final Duration SHARED_LAG_PERIOD = Duration.ofSeconds(1);

    private final Subscription subscription;
    private final Target target;
    private final Destination destination;
    private final Broker broker;
    private final TargetReaders readers;

    /** Held for a whole session, so that one that was abandoned never shares the feed. */
    private final ReentrantLock inSession = new ReentrantLock();

    private @Nullable Feed feed;
    private boolean handedBack;

    private long lagDueAt = Long.MIN_VALUE;
    private volatile boolean ended;

    Outflow(Subscription subscription, Target target, Destination destination, TargetReaders readers) {
        this.subscription = subscription;
        this.target = target;
        this.destination = destination;
        this.broker = destination.broker();
        this.readers = readers;
    }

    @Override
    public void read(Intake session) throws Exception {
        inSession.lockInterruptibly();
        try {
            if (!awaitReader(session)) {
                return;
            }

            reportLag(session);
            Origin origin = Origin.of(broker, subscription.getTopic());
            try (Target.Sender sender = target.open(session, origin)) {
                forwardAll(sender, session);
            }
        } catch (Exception e) {
            if (destination.state().isShared() && feed != null) {
                handedBack |= !feed.held().isEmpty();
                closeFeed();
            }
            throw e;
        } finally {
            inSession.unlock();
            if (ended) {
                close();
            }
        }
    }

    /** Acks what the target has, and hands back the rest. If a session is stuck, it does so once that ends. */
    void close() {
        ended = true;
        if (inSession.tryLock()) {
            try {
                closeFeed();
            } finally {
                inSession.unlock();
            }
        }
    }

    private void forwardAll(Target.Sender sender, Intake session) throws Exception {
        long rejoined = session.clock().elapsedMillis() + REJOINING.toMillis();
        while (awaitReader(session)) {
            readers.refresh(sender);
            Feed from = leaseIfEmpty();
            boolean idle = from.held().isEmpty();
            forward(from, sender, session);
            // Having nothing to send is no recovery while what failed may be on its way back here.
            handedBack &= idle && session.clock().elapsedMillis() < rejoined;
            if (!handedBack) {
                session.connected();
            }
            reportLag(session);
        }
    }

    /**
     * Stands by while the bridge that reads the target back does: only in one process can a send hold that bridge back
     * until the {@link Echoes} are noted. Tells whether to carry on.
     */
    private boolean awaitReader(Intake session) throws InterruptedException {
        if (readerStandsBy()) {
            closeFeed();
            Monitor monitor = destination.monitor();
            monitor.beginStandby();
            try {
                do {
                    monitor.heard(null);
                } while (session.pause(READER_POLL) && readerStandsBy());
            } finally {
                monitor.endStandby();
            }
        }
        return !session.isStopping();
    }

    /** Of several, it follows the first, since different nodes may lead them. */
    private boolean readerStandsBy() {
        return destination.state().isShared()
                && readers.known().stream()
                        .limit(1)
                        .anyMatch(reader -> reader.destination().monitor().isStandingBy());
    }

    private Feed leaseIfEmpty() throws InterruptedException {
        try {
            if (feed == null) {
                feed = Feed.open(destination, subscription);
            }
            feed.leaseIfEmpty();
            return feed;
        } catch (BrokerException e) {
            closeFeed();
            throw e;
        }
    }

    private void forward(Feed from, Target.Sender sender, Intake session) throws Exception {
        try {
            readers.skipOtherSources(unsettled(from), sender);
            List<Parcel> open = unsettled(from);
            if (!open.isEmpty()) {
                checkOrdering(open);
                send(open, sender);
            }
        } finally {
            ackArrived(from);
        }
        quarantineRefused(from, session);
    }

    private static List<Parcel> unsettled(Feed from) {
        return from.held().stream().filter(parcel -> !parcel.isSettled()).toList();
    }

    private void send(List<Parcel> parcels, Target.Sender sender) throws Exception {
        Deque<Echoes> waiting = new ArrayDeque<>();
        try {
            for (Echoes reader : readers.possible()) {
                reader.beginSend();
                waiting.add(reader);
            }
            try {
                sender.send(parcels);
            } finally {
                waiting.forEach(reader -> reader.note(parcels));
            }
        } finally {
            waiting.forEach(Echoes::endSend);
        }
    }

    private void ackArrived(Feed from) {
        List<Parcel> arrived = from.held().stream()
                .filter(parcel -> parcel.fate() == Fate.CONFIRMED || parcel.fate() == Fate.SKIPPED)
                .toList();
        if (!arrived.isEmpty()) {
            long skipped = arrived.stream()
                    .filter(parcel -> parcel.fate() == Fate.SKIPPED)
                    .count();
            destination.monitor().sent(arrived.size() - skipped, skipped);
            from.ack(arrived);
        }
    }

    private void quarantineRefused(Feed from, Intake session) throws InterruptedException {
        List<Parcel> refused = from.held().stream()
                .filter(parcel -> parcel.fate() == Fate.REFUSED)
                .toList();
        if (refused.isEmpty()) {
            return;
        }
        Batch batch = new Batch();
        for (Parcel parcel : refused) {
            PubsubMessage message = parcel.message();
            batch.quarantine(
                    subscription.getName() + "/" + message.getMessageId(), parcel.detail(), Original.of(message));
        }
        Lane lane = session.newLane();
        var unused = lane.submit(batch);
        lane.flush();
        from.ack(refused);
    }

    private void checkOrdering(List<Parcel> parcels) {
        if (!subscription.getEnableMessageOrdering()
                && parcels.stream()
                        .anyMatch(parcel -> !parcel.message().getOrderingKey().isEmpty())) {
            destination
                    .monitor()
                    .warn(
                            "order",
                            "The subscription '" + Names.id(subscription.getName())
                                    + "' does not keep the order of its messages' keys, so they may reach the target out of"
                                    + " order: use one with enableMessageOrdering.");
        }
    }

    private void reportLag(Intake session) {
        long now = destination.clock().elapsedMillis();
        if (!broker.capabilities().contains(Capability.STATUS) || now < lagDueAt) {
            return;
        }
        lagDueAt = destination.state().isShared() ? now + SHARED_LAG_PERIOD.toMillis() : Long.MIN_VALUE;
        SubscriptionStatus status = await(broker.subscriptionStatus(subscription.getName()));
        session.lag(Names.id(subscription.getName()), new Lag(status.backlogMessages(), status.oldestUnackedAge()));
    }

    private void closeFeed() {
        Feed closing = feed;
        feed = null;
        if (closing != null) {
            try {
                try {
                    ackArrived(closing);
                } finally {
                    closing.close();
                }
            } catch (BrokerException e) {
                // The broker or the subscription is gone, and the leases with it.
            }
        }
    }
}
