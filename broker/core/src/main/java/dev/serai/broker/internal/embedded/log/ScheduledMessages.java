package dev.serai.broker.internal.embedded.log;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.embedded.store.Changes;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.embedded.store.Varints;
import java.util.Comparator;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * The messages of one topic that wait for their time. They are in the store, in the order in which they are due, and
 * the heap holds only their totals and the place of the first.
 */
public final class ScheduledMessages {

    /** How many records a move counts as: it decodes and encodes the message, and changes two keys. */
    private static final int RECORDS_PER_MOVE = 8;

    private static final int KEY_BYTES = 1 + 3 * Long.BYTES;

    /**
     * Where a message stands among those of its topic.
     *
     * @param number counts the topic's scheduled messages from one, in the order of their publishes
     */
    public record Position(long dueMillis, long number) implements Comparable<Position> {

        /** Before every message. */
        public static final Position START = new Position(0, 0);

        private static final Position END = new Position(Long.MAX_VALUE, 0);
        private static final Comparator<Position> ORDER =
                Comparator.comparingLong(Position::dueMillis).thenComparingLong(Position::number);

        /** The first position that a later message can have. */
        public Position next() {
            return new Position(dueMillis, number + 1);
        }

        @Override
        public int compareTo(Position other) {
            return ORDER.compare(this, other);
        }
    }

    /** A message, without its id. */
    public record Entry(Position position, PubsubMessage message) {}

    private final long topicId;
    private final Store store;
    private final ReadQuota quota;

    private long lastNumber;
    private long count;
    private long bytes;

    /** No message lies before this, so a read need not step over the deletions of those that have gone. */
    private Position first = Position.END;

    private boolean changed;

    /** Loads those of a topic, which may be new. */
    public ScheduledMessages(long topicId, Store store, ReadQuota quota) {
        this.topicId = topicId;
        this.store = store;
        this.quota = quota;
        byte[] stored = store.get(Keys.SCHEDULE.of(topicId));
        if (stored != null) {
            long[] fields = Varints.decode(stored, 5);
            lastNumber = fields[0];
            count = fields[1];
            bytes = fields[2];
            first = new Position(fields[3], fields[4]);
        }
    }

    public long count() {
        return count;
    }

    /** The size of their records. */
    public long bytes() {
        return bytes;
    }

    /** The wall time at which the first is due, or {@link Long#MAX_VALUE} if there is none. */
    public long nextDueMillis() {
        return first.dueMillis();
    }

    /** Adds a message to a write, and returns its number. */
    public long add(PubsubMessage message, long dueMillis, Changes changes) {
        Position position = new Position(dueMillis, ++lastNumber);
        changes.put(keyOf(position), message.toByteArray());
        first = position.compareTo(first) < 0 ? position : first;
        resize(1, message);
        return position.number();
    }

    /**
     * Takes out the messages that are due, in order, for as long as the quota lasts. Every earlier change must be
     * written. @throws StoreException if the next cannot be read; those before it have been taken
     */
    public void takeDue(long wallMillis, Changes changes, Consumer<Entry> taker) {
        boolean stopped = read(first, entry -> {
            first = entry.position();
            if (first.dueMillis() > wallMillis || quota.isUsedUp()) {
                return false;
            }
            quota.count(RECORDS_PER_MOVE - 1, 0);
            changes.delete(keyOf(first));
            first = first.next();
            resize(-1, entry.message());
            taker.accept(entry);
            return count > 0;
        });
        changed = true;
        if (count == 0) {
            first = Position.END;
        } else if (!stopped) {
            throw new StoreException(count + " of them are missing");
        }
    }

    /**
     * Visits the written messages in order, from a position on, and returns whether the visitor stopped that by
     * returning false. @throws StoreException if one cannot be read
     */
    public boolean read(Position from, Predicate<Entry> visitor) {
        boolean[] stopped = {false};
        quota.countAccess();
        store.scan(keyOf(from.compareTo(first) < 0 ? first : from), Keys.SCHEDULED.of(topicId + 1), (key, value) -> {
            quota.count(value.length);
            stopped[0] = !visitor.test(new Entry(new Position(Keys.number(key, 1), Keys.number(key, 2)), parse(value)));
            return !stopped[0];
        });
        return stopped[0];
    }

    /** Deletes them all, in a time that does not grow with their number. */
    public void clear(Changes changes) {
        changes.deleteAll(Keys.SCHEDULED.of(topicId));
        count = 0;
        bytes = 0;
        first = Position.END;
        changed = true;
    }

    /** Adds the totals to a write, if they have changed. */
    public void drainChanges(Changes changes) {
        if (changed) {
            changes.put(
                    Keys.SCHEDULE.of(topicId),
                    Varints.encode(lastNumber, count, bytes, first.dueMillis(), first.number()));
            changed = false;
        }
    }

    private void resize(int sign, PubsubMessage message) {
        count += sign;
        bytes += sign * ((long) KEY_BYTES + message.getSerializedSize());
        changed = true;
    }

    private byte[] keyOf(Position position) {
        return Keys.SCHEDULED.of(topicId, position.dueMillis(), position.number());
    }

    private static PubsubMessage parse(byte[] value) {
        try {
            return PubsubMessage.parseFrom(value);
        } catch (InvalidProtocolBufferException e) {
            throw new StoreException("a record is damaged", e);
        }
    }
}
