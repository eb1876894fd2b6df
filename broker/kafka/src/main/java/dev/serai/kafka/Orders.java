package dev.serai.kafka;

import dev.serai.broker.internal.delivery.prefetch.Outcome;

/** What each {@link Order} does to a {@link Partition}, which is the same for its owner and for any node's copy. */
final class Orders {

    private static final Totals ONE_DEAD_LETTER = new Totals(1, 0, 0, 0);

    private Orders() {}

    static void apply(Order order, Partition partition, long now) {
        partition.markChanged();
        if (order.kind() == Order.Kind.EXPIRE) {
            partition.expireBelow(new LogPosition(order.amount(), order.leaderEpoch()), now);
        } else if (order.kind() == Order.Kind.REDRIVEN) {
            partition.count(new Totals(0, 0, order.amount(), 0));
        }
        for (Ticket ticket : order.tickets()) {
            Loan loan = partition.loanOf(ticket.offset());
            Loan current = loan != null && loan.ticket.equals(ticket) ? loan : null;
            if (current instanceof Held lease) {
                applyToLease(order, lease, now);
            } else if (current instanceof Follower follower) {
                applyToFollower(order, follower, now);
            } else {
                applyToMessage(order, partition, ticket);
            }
        }
    }

    private static void applyToLease(Order order, Held lease, long now) {
        Partition partition = lease.partition;
        switch (order.kind()) {
            case ACK -> partition.settle(lease, Outcome.ACK);
            case MOVED -> {
                partition.settle(lease, Outcome.ACK);
                partition.count(ONE_DEAD_LETTER);
            }
            case UNMOVED -> partition.fail(lease, Outcome.nack(order.reason(), now));
            case DROP, SET_ASIDE -> applyToMessage(order, partition, lease.ticket);
            default -> {
                if (lease.giveUp == null) {
                    change(order, lease, now);
                }
            }
        }
    }

    private static void change(Order order, Held lease, long now) {
        switch (order.kind()) {
            case EXTEND -> extend(lease, now + order.amount());
            case NACK -> lease.partition.settle(lease, Outcome.nack(order.reason(), now));
            case GIVE_UP -> lease.partition.settle(lease, Outcome.deadLetter(order.reason(), now));
            default -> lease.partition.settle(lease, Outcome.release(now));
        }
    }

    /** Only a client has its ticket. */
    private static void applyToFollower(Order order, Follower follower, long now) {
        switch (order.kind()) {
            case ACK -> follower.settle(Outcome.ACK);
            case EXTEND -> extend(follower, now + order.amount());
            case NACK -> follower.settle(Outcome.nack(order.reason(), now));
            default -> follower.settle(Outcome.release(now));
        }
    }

    /** The ticket is that of no delivery, or of one that is over. */
    private static void applyToMessage(Order order, Partition partition, Ticket ticket) {
        long offset = ticket.offset();
        boolean removes =
                switch (order.kind()) {
                    case DROP, SET_ASIDE -> {
                        partition.extendTo(new LogPosition(offset + 1, order.leaderEpoch()));
                        yield true;
                    }
                    // As in Pub/Sub, a late ack still counts; but not where it could skip part of a key's replay.
                    case ACK, MOVED -> !partition.isOrdered() && partition.recognizes(ticket);
                    default -> false;
                };
        if (removes
                && partition.drop(offset)
                && (order.kind() == Order.Kind.MOVED || order.kind() == Order.Kind.SET_ASIDE)) {
            partition.count(ONE_DEAD_LETTER);
        }
    }

    private static void extend(Loan loan, long deadline) {
        if (loan.stream != null && loan.stream.isClosed()) {
            // Its client has outlived the stream, so abandoning that must not cut this loan short.
            loan.leaveStream();
        }
        loan.partition.setDeadline(loan, deadline);
    }
}
