package dev.serai.broker.internal.embedded.log;

import com.google.common.hash.HashCode;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.embedded.store.Changes;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.embedded.store.UnreadableRange;
import dev.serai.broker.internal.embedded.store.Varints;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one topic that wait for their time. They are in the store, in the order in which they are due, and
 * the heap holds only their totals and the place of the first.
 */
public final class ScheduledMessages {

    /** How many records a move counts as: it decodes and encodes the message, and changes two keys. */
    private static final int RECORDS_PER_MOVE = 8;

    private static final long KEY_BYTES = 1 + 3 * Long.BYTES;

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

        /** The first position of a message that is due after this time. */
        public static Position after(Instant time) {
            if (!time.isAfter(Instant.EPOCH)) {
                return START;
            }
            return time.isBefore(Instant.ofEpochMilli(END.dueMillis)) ? new Position(time.toEpochMilli() + 1, 0) : END;
        }

        private static Position of(byte[] key) {
            return new Position(Keys.number(key, 1), Keys.number(key, 2));
        }

        /** The first position that a later message can have. */
        public Position next() {
            return new Position(dueMillis, number + 1);
        }

        @Override
        public int compareTo(Position other) {
            return ORDER.compare(this, other);
        }
    }

    /**
     * A message, without its id.
     *
     * @param deduplicationId the digest of the one that it was published with
     * @param bytes the size of its record
     */
    public record Entry(
            Position position,
            PubsubMessage message,
            @Nullable HashCode deduplicationId,
            long bytes) {}

    private final long topicId;
    private final Store store;
    private final ReadQuota quota;

    private final Set<ScheduleRecount> recounts = new HashSet<>();

    private long lastNumber;
    private long count;
    private long bytes;

    /** No message lies before this, so a read need not step over the deletions of those that have gone. */
    private Position first = Position.END;

    private boolean changed;
    private boolean hasUnwrittenRecords;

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

    /** The number of the last message that was added. */
    public long lastNumber() {
        return lastNumber;
    }

    /** Whether {@link #read} would miss what this round has added or deleted. It never shows what has been taken. */
    public boolean hasUnwrittenRecords() {
        return hasUnwrittenRecords;
    }

    /** Adds a message to a write, and returns its number. */
    public long add(PubsubMessage message, @Nullable HashCode deduplicationId, long dueMillis, Changes changes) {
        Position position = new Position(dueMillis, ++lastNumber);
        byte[] record = deduplicationId == null
                ? message.toByteArray()
                : message.toBuilder()
                        .setMessageId(deduplicationId.toString())
                        .build()
                        .toByteArray();
        changes.put(keyOf(position), record);
        hasUnwrittenRecords = true;
        first = position.compareTo(first) < 0 ? position : first;
        resize(1, position, KEY_BYTES + record.length);
        return position.number();
    }

    /**
     * Takes out the messages that are due, in order, for as long as the quota lasts. Every earlier change must be
     * written.
     *
     * @throws StoreException if the next cannot be read; those before it have been taken
     */
    public void takeDue(long wallMillis, Changes changes, Consumer<Entry> taker) {
        long countBefore = count;
        boolean stopped = read(first, entry -> {
            first = entry.position();
            // The first is taken in any case, since reading it alone can use up the quota.
            if (first.dueMillis() > wallMillis || (count < countBefore && quota.isUsedUp())) {
                return false;
            }
            remove(entry, changes);
            first = first.next();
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
     * returning false.
     *
     * @throws StoreException if one cannot be read
     */
    public boolean read(Position from, Predicate<Entry> visitor) {
        Position start = startFrom(from);
        if (count == 0 || start.equals(Position.END)) {
            return false;
        }
        boolean[] stopped = {false};
        quota.countAccess();
        store.scan(keyOf(start), keyOf(Position.END), (key, value) -> {
            quota.count(value.length);
            stopped[0] = !visitor.test(parse(key, value));
            return !stopped[0];
        });
        return stopped[0];
    }

    /** Deletes a message that was just read. {@link #nextDueMillis} is too early until the next {@link #takeDue}. */
    public void delete(Entry entry, Changes changes) {
        remove(entry, changes);
        hasUnwrittenRecords = true;
    }

    /**
     * Counts the messages that can be read, for as long as the quota lasts, and returns whether that was all.
     *
     * @param repairs if not null, what cannot be read is deleted in this write, and the last step corrects the totals
     */
    public boolean recount(ScheduleRecount recount, @Nullable Changes repairs) {
        recounts.add(recount);
        try {
            if (read(recount.position, entry -> {
                recount.position = entry.position().next();
                recount.resize(1, entry.position(), entry.bytes());
                return !quota.isUsedUp();
            })) {
                return false;
            }
        } catch (StoreException unreadable) {
            recount.position = passUnreadable(startFrom(recount.position), repairs);
            return false;
        }
        recounts.remove(recount);
        if (repairs != null) {
            count = recount.count;
            bytes = recount.bytes;
            changed = true;
        }
        return true;
    }

    /** Returns the first position after this one from which a read works. */
    private Position passUnreadable(Position from, @Nullable Changes repairs) {
        byte[] end = UnreadableRange.from(keyOf(from), key -> read(Position.of(key), entry -> false))
                .end();
        if (repairs != null) {
            repairs.deleteRange(keyOf(from), end);
            first = first.equals(from) ? Position.of(end) : first;
            hasUnwrittenRecords = true;
            changed = true;
        }
        return Position.of(end);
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
        hasUnwrittenRecords = false;
        if (changed) {
            changes.put(
                    Keys.SCHEDULE.of(topicId),
                    Varints.encode(lastNumber, count, bytes, first.dueMillis(), first.number()));
            changed = false;
        }
    }

    private void remove(Entry entry, Changes changes) {
        quota.count(RECORDS_PER_MOVE - 1, 0);
        changes.delete(keyOf(entry.position()));
        resize(-1, entry.position(), entry.bytes());
    }

    private void resize(int sign, Position at, long size) {
        count += sign;
        bytes += sign * size;
        recounts.forEach(recount -> recount.resize(sign, at, size));
        changed = true;
    }

    private Position startFrom(Position from) {
        return from.compareTo(first) < 0 ? first : from;
    }

    private byte[] keyOf(Position position) {
        return Keys.SCHEDULED.of(topicId, position.dueMillis(), position.number());
    }

    private static Entry parse(byte[] key, byte[] value) {
        try {
            PubsubMessage stored = PubsubMessage.parseFrom(value);
            String digest = stored.getMessageId();
            return new Entry(
                    Position.of(key),
                    digest.isEmpty()
                            ? stored
                            : stored.toBuilder().clearMessageId().build(),
                    digest.isEmpty() ? null : HashCode.fromString(digest),
                    KEY_BYTES + value.length);
        } catch (InvalidProtocolBufferException e) {
            throw new StoreException("a record is damaged", e);
        }
    }
}
