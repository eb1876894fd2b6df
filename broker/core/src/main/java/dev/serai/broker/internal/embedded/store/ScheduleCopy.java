package dev.serai.broker.internal.embedded.store;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Copies one topic's scheduled messages for a {@link StoreRebuild}. In the place of those that cannot be read it puts a
 * record that is no message, so that the schedule still stops there.
 */
final class ScheduleCopy {

    private static final byte[] NO_MESSAGE = {-1};

    private final Store from;
    private final BiConsumer<byte[], byte[]> to;
    private final byte[] end;
    private byte[] next;
    private long missing;

    /** The key and the value are those of the topic's {@link Keys#SCHEDULE}. */
    ScheduleCopy(byte[] key, byte[] value, Store from, BiConsumer<byte[], byte[]> to) {
        this.from = from;
        this.to = to;
        long topic = Keys.number(key, 0);
        long[] totals = Varints.decode(value, 5);
        missing = totals[1];
        next = Keys.SCHEDULED.of(topic, totals[3], totals[4]);
        end = UnreadableRange.endOfTopic(topic);
    }

    /** Returns how many ranges it left behind. */
    int run() {
        List<byte[]> gaps = new ArrayList<>();
        while (!Arrays.equals(next, end)) {
            try {
                from.scan(next, end, this::copy);
                next = end;
            } catch (StoreException e) {
                if (!RocksStore.isCorruption(e)) {
                    throw e;
                }
                UnreadableRange gap = UnreadableRange.from(next, key -> from.scan(key, end, (found, value) -> false));
                gaps.add(gap.last());
                next = gap.end();
            }
        }
        if (missing == 0) {
            // Any damaged block held only what has gone since, or belongs to another topic.
            return 0;
        }
        gaps.forEach(key -> to.accept(key, NO_MESSAGE));
        return gaps.size();
    }

    private boolean copy(byte[] key, byte[] value) {
        to.accept(key, value);
        missing -= Arrays.equals(value, NO_MESSAGE) ? 0 : 1;
        next = Keys.SCHEDULED.of(Keys.number(key, 0), Keys.number(key, 1), Keys.number(key, 2) + 1);
        return true;
    }
}
