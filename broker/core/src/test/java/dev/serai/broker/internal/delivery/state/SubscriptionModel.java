package dev.serai.broker.internal.delivery.state;

import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The delivery rules, written as naively as possible: a map of the unacked messages, searched in full each time. */
final class SubscriptionModel {

    static final long ACK_DEADLINE = 10_000;
    static final long MINIMUM_BACKOFF = 1_000;
    static final long MAXIMUM_BACKOFF = 5_000;

    record Message(long key, int failures, int crashes, int releases, long notBefore, boolean leased, long deadline) {
        boolean isolated() {
            return crashes >= 2;
        }
    }

    final NavigableMap<Long, Message> unacked = new TreeMap<>();

    SubscriptionModel copy() {
        SubscriptionModel copy = new SubscriptionModel();
        copy.unacked.putAll(unacked);
        return copy;
    }

    void publish(long offset, long key) {
        unacked.put(offset, new Message(key, 0, 0, 0, 0, false, 0));
    }

    /** Every offset that the rules allow to be delivered now. */
    Set<Long> deliverable(long now) {
        if (unacked.values().stream().anyMatch(message -> message.leased() && message.isolated())) {
            return Set.of();
        }
        boolean suspects = unacked.values().stream().anyMatch(Message::isolated);
        Set<Long> allowed = new TreeSet<>();
        Set<Long> keysSeen = new HashSet<>();
        unacked.forEach((offset, message) -> {
            boolean firstOfKey = message.key() == SubscriptionState.NO_KEY || keysSeen.add(message.key());
            if (firstOfKey && !message.leased() && message.notBefore() <= now && message.isolated() == suspects) {
                allowed.add(offset);
            }
        });
        return allowed;
    }

    Set<Long> overdue(long now) {
        Set<Long> overdue = new TreeSet<>();
        unacked.forEach((offset, message) -> {
            if (message.leased() && message.deadline() <= now) {
                overdue.add(offset);
            }
        });
        return overdue;
    }

    void lease(long offset, long deadline) {
        Message was = unacked.get(offset);
        unacked.put(offset, new Message(was.key(), was.failures(), was.crashes(), was.releases(), 0, true, deadline));
    }

    void release(long offset, long now) {
        Message was = unacked.get(offset);
        long due = was.releases() < 4 ? 0 : now + (long) Math.min(60_000, 100 * Math.pow(2, was.releases() - 4));
        unacked.put(offset, new Message(was.key(), was.failures(), was.crashes(), was.releases() + 1, due, false, 0));
    }

    void takeBack(long offset) {
        Message was = unacked.get(offset);
        unacked.put(offset, new Message(was.key(), was.failures(), was.crashes(), was.releases(), 0, false, 0));
    }

    void releaseForOutage(long offset) {
        Message was = unacked.get(offset);
        unacked.put(offset, new Message(was.key(), was.failures(), 0, was.releases(), 0, false, 0));
    }

    /** A delay that is negative stands for none. */
    void fail(long offset, long delay, long now) {
        Message was = unacked.get(offset);
        long wait = (long) Math.min(MAXIMUM_BACKOFF, MINIMUM_BACKOFF * Math.pow(2, was.failures()));
        if (delay >= 0) {
            wait = Math.max(
                    delay, was.failures() < 4 ? 0 : (long) Math.min(1_000, 100 * Math.pow(2, was.failures() - 4)));
        }
        unacked.put(offset, new Message(was.key(), was.failures() + 1, 0, 0, now + wait, false, 0));
    }

    void crash() {
        for (Map.Entry<Long, Message> entry : unacked.entrySet()) {
            Message was = entry.getValue();
            if (was.leased()) {
                int failures = was.failures() + (was.isolated() ? 1 : 0);
                entry.setValue(new Message(was.key(), failures, was.crashes() + 1, 0, 0, false, 0));
            } else if (was.releases() > 0) {
                entry.setValue(new Message(was.key(), was.failures(), was.crashes(), 0, 0, false, 0));
            }
        }
    }
}
