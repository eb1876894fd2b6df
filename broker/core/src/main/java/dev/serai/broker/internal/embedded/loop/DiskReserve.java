package dev.serai.broker.internal.embedded.loop;

import static java.util.stream.Collectors.toUnmodifiableSet;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.embedded.admin.EmbeddedReports;
import dev.serai.broker.internal.embedded.catalog.EmbeddedCatalog;
import dev.serai.broker.internal.embedded.catalog.LiveTopic;
import dev.serai.broker.internal.embedded.catalog.Round;
import dev.serai.broker.internal.embedded.store.MemoryStore;
import dev.serai.broker.internal.embedded.store.Store;
import dev.serai.broker.internal.status.Symptoms.DiskUse;
import dev.serai.broker.internal.text.Amounts;
import dev.serai.broker.internal.text.LogThrottle;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refuses publishes while the disk is nearly full, so that there is space for the acks and compactions that free it.
 *
 * <p>The more a topic stores, the more room it must leave above the reserve. So the largest topics are refused first, and
 * the others go on in the room that those have left. A {@link MemoryStore} needs no reserve.
 */
public final class DiskReserve {

    private static final Logger LOG = LoggerFactory.getLogger(DiskReserve.class);

    /** Covers a flush of every memtable, and a compaction beside it. */
    public static final long RESERVE_BYTES = 256L << 20;

    private static final long BYTES_BETWEEN_CHECKS = 8 << 20;

    /** About what the keys and the header of a write take, however small it is. */
    private static final int WRITE_OVERHEAD_BYTES = 256;

    private static final int MAX_NAMED_TOPICS = 3;

    private static final BrokerHealth UP = new BrokerHealth(BrokerHealth.State.UP, "The broker is up.");

    private final Store store;
    private final EmbeddedCatalog catalog;
    private final Round round;
    private final long reserveBytes;

    /** The start of each sentence about a lack of room. */
    private final String nearlyFull;

    private final BrokerHealth full;
    private final LogThrottle warning = new LogThrottle(Duration.ofMinutes(1));
    private volatile BrokerHealth health = UP;
    private Set<LiveTopic> refused = Set.of();

    /** The free space above the reserve when it was last measured, less what has been counted since. */
    private long room;

    private long unwrittenBytes;
    private long bytesSinceCheck;
    private boolean hasWarned;

    DiskReserve(Store store, EmbeddedCatalog catalog, Round round) {
        this.store = store;
        this.catalog = catalog;
        this.round = round;
        String isFull;
        if (store instanceof MemoryStore memory) {
            reserveBytes = 0;
            String space = "The " + Amounts.bytes(memory.capacity()) + " of the heap that memory: may use";
            nearlyFull = space + " are filling up";
            isFull = space + " are full";
        } else {
            reserveBytes = RESERVE_BYTES;
            nearlyFull = "The data directory's disk is nearly full";
            isFull = "The data directory's disk has less than " + (RESERVE_BYTES >> 20) + " MiB free";
        }
        full = new BrokerHealth(
                BrokerHealth.State.REFUSING_PUBLISHES,
                isFull + ", so publishes are refused until consumers catch up or space is freed.");
        check();
    }

    /** Refuses a write if the disk has reached its reserve. */
    void admit() {
        if (room < 0 || bytesSinceCheck >= BYTES_BETWEEN_CHECKS) {
            check();
        }
        if (room < 0) {
            throw new BrokerException(Code.RESOURCE_EXHAUSTED, full.detail());
        }
    }

    /** Counts a change of this size, which is part of this round's write. */
    void count(long bytes) {
        if (unwrittenBytes == 0) {
            round.afterWrite(() -> unwrittenBytes = 0);
        }
        long size = bytes + WRITE_OVERHEAD_BYTES;
        unwrittenBytes += size;
        bytesSinceCheck += size;
        room -= size;
    }

    /** Refuses a publish to a topic that stores too much for the room that is left. */
    void admit(LiveTopic topic) {
        if (!storesTooMuch(topic) && !refused.contains(topic)) {
            return;
        }
        room = measureRoom();
        if (storesTooMuch(topic) != refused.contains(topic)) {
            check();
        }
        if (refused.contains(topic)) {
            DiskUse use = new EmbeddedReports(catalog, UP, round.time()).diskUseFor(topic);
            throw new BrokerException(
                    Code.RESOURCE_EXHAUSTED,
                    refusing(topic.settings().getName()) + (use == null ? "" : " " + use.summary()));
        }
    }

    void check() {
        bytesSinceCheck = 0;
        room = measureRoom();
        refused = room < 0
                ? Set.of()
                : catalog.topics().stream().filter(this::storesTooMuch).collect(toUnmodifiableSet());
        BrokerHealth before = health;
        health = room < 0 ? full : refused.isEmpty() ? UP : refusingSome();
        log(before);
    }

    /** Safe from any thread. */
    BrokerHealth health() {
        return health;
    }

    private long measureRoom() {
        return store.freeBytes() - reserveBytes - unwrittenBytes;
    }

    /** On a small disk a tenth would not do, since the files hold recent messages twice, and freed ones for a while. */
    private boolean storesTooMuch(LiveTopic topic) {
        long stored = topic.storedBytes();
        return room < Math.max(Math.min(stored, reserveBytes), stored / 10);
    }

    private BrokerHealth refusingSome() {
        List<String> names = refused.stream()
                .map(topic -> topic.settings().getName())
                .sorted()
                .toList();
        int named = Math.min(names.size(), MAX_NAMED_TOPICS);
        String others = named == names.size() ? "" : " and " + Amounts.count(names.size() - named, "more topic");
        return new BrokerHealth(
                BrokerHealth.State.UP, refusing(String.join(", ", names.subList(0, named)) + others), names);
    }

    private String refusing(String topics) {
        return nearlyFull + ", so publishes to " + topics + " are refused. Topics that store less are still accepted.";
    }

    /** A topic at its limit is refused and accepted in turns, so only the step to a full disk is always logged. */
    private void log(BrokerHealth before) {
        if (health.equals(UP)) {
            if (hasWarned) {
                LOG.info("There is room again, and all publishes are accepted.");
            }
            hasWarned = false;
        } else if (health.equals(full) ? !before.equals(full) : warning.allows(round.now())) {
            LOG.warn(health.detail());
            hasWarned = true;
        }
    }
}
