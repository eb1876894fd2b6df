package dev.serai.broker.internal.embedded.loop;

import com.google.protobuf.ByteString;
import dev.serai.broker.StateStore.Change;
import dev.serai.broker.StateStore.Entry;
import dev.serai.broker.internal.embedded.catalog.Round;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.Store;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** The engine's side of a {@link dev.serai.broker.StateStore}. Reads see only what has been written. */
public final class StateRecords {

    private static final int PAGE_BYTES = 4 << 20;

    private final Store store;
    private final Round round;

    StateRecords(Store store, Round round) {
        this.store = store;
        this.round = round;
    }

    /** Roughly the bytes that these changes write. */
    public static long sizeOf(List<Change> changes) {
        long bytes = 0;
        for (Change change : changes) {
            bytes += change.key().length()
                    + (change.value() == null ? 0L : change.value().size());
        }
        return bytes;
    }

    public Optional<ByteString> get(String key) {
        return Optional.ofNullable(store.get(Keys.STATE.of(key))).map(ByteString::copyFrom);
    }

    public List<Entry> list(String prefix, String after, int max) {
        byte[] first = Keys.STATE.of(prefix);
        byte[] end = Keys.after(first);
        byte[] resume = Keys.STATE.of(after + "\0");
        byte[] from = after.isEmpty() || Arrays.compareUnsigned(resume, first) < 0 ? first : resume;
        List<Entry> page = new ArrayList<>();
        AtomicLong bytes = new AtomicLong();
        if (Arrays.compareUnsigned(from, end) < 0) {
            store.scan(from, end, (key, value) -> {
                page.add(new Entry(Keys.text(key), ByteString.copyFrom(value)));
                return page.size() < max && bytes.addAndGet(value.length) < PAGE_BYTES;
            });
        }
        return page;
    }

    /** Adds changes to this round's write, which is then synced. */
    public void apply(List<Change> changes) {
        for (Change change : changes) {
            if (change.value() == null) {
                round.delete(Keys.STATE.of(change.key()));
            } else {
                round.put(Keys.STATE.of(change.key()), change.value().toByteArray());
            }
        }
        round.sync();
    }
}
