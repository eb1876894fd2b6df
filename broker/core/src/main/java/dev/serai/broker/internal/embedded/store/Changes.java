package dev.serai.broker.internal.embedded.store;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The changes of one atomic write, in order. */
public final class Changes {

    /** Where a store applies changes. */
    interface Target {
        void put(byte[] key, byte[] value);

        void delete(byte[] key);

        void deleteRange(byte[] from, byte[] to);
    }

    private final List<Consumer<Target>> changes = new ArrayList<>();

    public void put(byte[] key, byte[] value) {
        changes.add(target -> target.put(key, value));
    }

    public void delete(byte[] key) {
        changes.add(target -> target.delete(key));
    }

    /** Deletes every key that starts with the prefix. Its time does not grow with their number. */
    public void deleteAll(byte[] prefix) {
        deleteRange(prefix, Keys.after(prefix));
    }

    /** Deletes the keys in {@code [from, to)}, which lie in one table. */
    public void deleteRange(byte[] from, byte[] to) {
        changes.add(target -> target.deleteRange(from, to));
    }

    public boolean isEmpty() {
        return changes.isEmpty();
    }

    void applyTo(Target target) {
        changes.forEach(change -> change.accept(target));
    }
}
