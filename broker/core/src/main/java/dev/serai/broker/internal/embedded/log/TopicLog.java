package dev.serai.broker.internal.embedded.log;

import static java.util.Objects.requireNonNull;

import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.embedded.store.Changes;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.embedded.store.Varints;
import dev.serai.broker.internal.message.MessageIds;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** One topic's messages, numbered by offset from zero. What is appended can be read before it is written. */
public final class TopicLog {

    private final long id;
    private final Store store;
    private final ChunkCache cache;
    private final ReadQuota quota;

    private final NavigableMap<Long, Chunk> unwritten = new TreeMap<>();
    private @Nullable ChunkBuilder open;
    private boolean changed;

    private long end;
    private long appendedBytes;
    private long storedBytes;
    private long unreceived;
    private long duplicates;

    private TopicLog(long id, Store store, ChunkCache cache, ReadQuota quota) {
        this.id = id;
        this.store = store;
        this.cache = cache;
        this.quota = quota;
    }

    public static TopicLog create(long id, Store store, ChunkCache cache, ReadQuota quota) {
        TopicLog log = new TopicLog(id, store, cache, quota);
        log.changed = true;
        return log;
    }

    public static TopicLog load(long id, Store store, ChunkCache cache, ReadQuota quota) {
        long[] fields = Varints.decode(store.get(Keys.LOG.of(id)), 4);
        TopicLog log = new TopicLog(id, store, cache, quota);
        log.end = fields[0];
        log.appendedBytes = fields[1];
        log.storedBytes = fields[2];
        log.unreceived = fields[3];
        log.duplicates = fields.length > 4 ? fields[4] : 0;
        return log;
    }

    public long id() {
        return id;
    }

    /** The offset that the next message gets. */
    public long end() {
        return end;
    }

    /** The size of every message so far, received or not. */
    public long appendedBytes() {
        return appendedBytes;
    }

    /** The size of the chunks that have not been deleted. */
    public long storedBytes() {
        return storedBytes;
    }

    /** How many messages were dropped because nobody would read them. */
    public long unreceived() {
        return unreceived;
    }

    /** How many messages were not stored because their deduplication id was known. */
    public long duplicates() {
        return duplicates;
    }

    public void countDuplicate() {
        duplicates++;
        changed = true;
    }

    /** Gives a message the next offset. It is stored with the next {@link #drainChanges}. */
    public void append(PubsubMessage message, Recipients recipients, long wallMillis) {
        if (open == null || !open.accepts(end, message, recipients, wallMillis)) {
            seal();
            open = new ChunkBuilder(end, wallMillis, recipients);
        }
        open.add(end, message);
        advance(message);
    }

    /** The message that was just appended had been scheduled under this number, and keeps the id that it got then. */
    public void markScheduled(long number) {
        requireNonNull(open).markScheduled(number);
    }

    /** Uses up an offset for a message that nobody will read. */
    public void appendUnreceived(PubsubMessage message) {
        unreceived++;
        advance(message);
    }

    private void advance(PubsubMessage message) {
        end++;
        appendedBytes += message.getSerializedSize();
        changed = true;
    }

    private void seal() {
        if (open != null) {
            addUnwritten(open.build(id));
            open = null;
        }
    }

    private void addUnwritten(Chunk chunk) {
        unwritten.put(chunk.header().last(), chunk);
        storedBytes += chunk.header().bytes();
    }

    /**
     * The chunk of an offset that is in some subscription's backlog.
     *
     * @throws BrokerException with {@code DATA_LOSS} if it cannot be read, which leaves the rest of the store usable
     */
    public Chunk chunkAt(long offset) {
        Chunk chunk = inMemory(offset);
        if (chunk == null) {
            chunk = read(headerAt(offset));
            cache.add(chunk);
        }
        return chunk;
    }

    /** The id of the message at an offset that is in some subscription's backlog. */
    public String messageId(long offset) {
        Chunk chunk = inMemory(offset);
        List<ChunkHeader> headers = chunk != null ? List.of(chunk.header()) : writtenHeaders(offset, 1);
        boolean found = !headers.isEmpty() && headers.get(0).contains(offset);
        return MessageIds.of(id, found ? headers.get(0).offsetInId(offset) : offset);
    }

    /** The offset of the message with this id, or -1 if the log is known not to have it. */
    public long offsetOf(String messageId) {
        long inId = MessageIds.offsetOf(id, messageId);
        if (!MessageIds.isOfScheduled(inId)) {
            return inId;
        }
        quota.countAccess();
        byte[] offset = store.get(Keys.SCHEDULED_OFFSET.of(id, inId));
        return offset == null ? -1 : Varints.decode(offset, 1)[0];
    }

    /** The message with this id; null unless it is of this log, its offset is {@code unacked}, and it can be read. */
    public @Nullable PubsubMessage find(String messageId, LongPredicate unacked) {
        long offset = offsetOf(messageId);
        try {
            return offset >= 0 && unacked.test(offset)
                    ? chunkAt(offset).copyOf(offset).decode()
                    : null;
        } catch (BrokerException unreadable) {
            return null;
        }
    }

    /** Reads a written chunk past the cache. It fails as {@link #chunkAt} does. */
    public Chunk read(ChunkHeader header) {
        quota.countAccess();
        quota.count(header.bytes());
        try {
            byte[] bytes = store.get(Keys.CHUNK.of(id, header.last()));
            if (bytes == null) {
                throw missing(header.first());
            }
            return new Chunk(id, header, bytes);
        } catch (StoreException e) {
            throw new BrokerException(
                    Code.DATA_LOSS,
                    "The messages published at " + Instant.ofEpochMilli(header.publishMillis()) + " cannot be read ("
                            + e.getMessage() + "). Restore the data directory, or seek to "
                            + Instant.ofEpochMilli(header.publishMillis() + 1)
                            + ", which discards them and every older message.",
                    e);
        }
    }

    /** The header of an offset that is in some subscription's backlog. */
    public ChunkHeader headerAt(long offset) {
        Chunk chunk = inMemory(offset);
        if (chunk != null) {
            return chunk.header();
        }
        List<ChunkHeader> found = writtenHeaders(offset, 1);
        if (found.isEmpty() || !found.get(0).contains(offset)) {
            throw missing(offset);
        }
        return found.get(0);
    }

    /** Up to {@code max} headers in order, from the chunk that holds this offset or the first one after it. */
    public List<ChunkHeader> writtenHeaders(long from, int max) {
        List<ChunkHeader> headers = new ArrayList<>();
        quota.countAccess();
        store.scan(Keys.CHUNK_HEADER.of(id, from), Keys.CHUNK_HEADER.of(id + 1), (key, value) -> {
            quota.count(value.length);
            headers.add(ChunkHeader.decode(key, value));
            return headers.size() < max;
        });
        return headers;
    }

    /** The chunk of an offset, or null if that would take a read of the store. */
    public @Nullable Chunk inMemory(long offset) {
        Chunk cached = cache.find(id, offset);
        if (cached != null) {
            return cached;
        }
        seal();
        Map.Entry<Long, Chunk> fresh = unwritten.ceilingEntry(offset);
        return fresh != null && fresh.getValue().header().contains(offset) ? fresh.getValue() : null;
    }

    /** Deletes a chunk that no subscription needs. */
    public void delete(ChunkHeader chunk, Changes changes) {
        if (unwritten.remove(chunk.last()) == null) {
            changes.delete(Keys.CHUNK_HEADER.of(id, chunk.last()));
            changes.delete(Keys.CHUNK.of(id, chunk.last()));
            forEachScheduled(chunk, (key, offset) -> changes.delete(key));
            quota.count(chunk.scheduledNumbers().length(), 0);
            cache.remove(id, chunk.last());
        }
        storedBytes -= chunk.bytes();
        changed = true;
    }

    /** Puts a copy with fewer messages in the place of a chunk. */
    public void replace(ChunkHeader chunk, Chunk thinned, Changes changes) {
        delete(chunk, changes);
        addUnwritten(thinned);
    }

    /** Adds what has changed to a write. That must be written before the log is used again. */
    public void drainChanges(Changes changes) {
        seal();
        for (Chunk chunk : unwritten.values()) {
            long last = chunk.header().last();
            changes.put(Keys.CHUNK_HEADER.of(id, last), chunk.header().encode());
            changes.put(Keys.CHUNK.of(id, last), chunk.bytes());
            forEachScheduled(chunk.header(), (key, offset) -> changes.put(key, Varints.encode(offset)));
            cache.add(chunk);
        }
        unwritten.clear();
        if (changed) {
            changes.put(Keys.LOG.of(id), Varints.encode(end, appendedBytes, storedBytes, unreceived, duplicates));
            changed = false;
        }
    }

    /** Gives the key by which each message that was scheduled is found, and its offset. */
    private void forEachScheduled(ChunkHeader chunk, BiConsumer<byte[], Long> action) {
        for (long offset = chunk.first();
                offset < chunk.first() + chunk.scheduledNumbers().length();
                offset++) {
            long inId = chunk.offsetInId(offset);
            if (inId != offset) {
                action.accept(Keys.SCHEDULED_OFFSET.of(id, inId), offset);
            }
        }
    }

    private StoreException missing(long offset) {
        return new StoreException("message " + MessageIds.of(id, offset) + " is missing");
    }
}
