package dev.serai.contract;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** What the subscriptions of one topic owe, kept naively. A backlog maps each text to one entry, so it cannot repeat. */
final class RedriveModel {

    /** A publish, or with {@code only} a redrive. */
    private record Entry(int offset, String text, long millis, Reader only) {

        boolean isFor(Reader reader) {
            return only == null || only.equals(reader);
        }
    }

    private record Snapshot(Reader source, List<Entry> owed, int end) {}

    /** One life of a subscription. */
    private static final class Reader {
        Map<String, Entry> owed = new LinkedHashMap<>();
    }

    private final boolean retains;
    private final List<Entry> log = new ArrayList<>();
    private final Map<String, Reader> readers = new HashMap<>();
    private final Map<String, List<String>> letters = new HashMap<>();
    private final Map<String, Snapshot> snapshots = new LinkedHashMap<>();

    RedriveModel(boolean retains, String... ids) {
        this.retains = retains;
        for (String id : ids) {
            create(id);
            letters.put(id, new ArrayList<>());
        }
    }

    List<String> backlog(String id) {
        return List.copyOf(readers.get(id).owed.keySet());
    }

    List<String> snapshots() {
        return List.copyOf(snapshots.keySet());
    }

    void create(String id) {
        readers.put(id, new Reader());
    }

    void publish(String text, long millis) {
        Entry entry = append(text, millis, null);
        readers.values().forEach(reader -> reader.owed.put(text, entry));
    }

    void deadLetter(String id, String text) {
        readers.get(id).owed.remove(text);
        letters.get(id).add(text);
    }

    void redrive(String id, long millis) {
        Reader reader = readers.get(id);
        letters.get(id).forEach(text -> reader.owed.computeIfAbsent(text, unused -> append(text, millis, reader)));
        letters.get(id).clear();
    }

    void snapshot(String name, String id) {
        Reader source = readers.get(id);
        snapshots.put(name, new Snapshot(source, List.copyOf(source.owed.values()), log.size()));
    }

    void seek(String id, String name) {
        Reader reader = readers.get(id);
        Snapshot snapshot = snapshots.get(name);
        replay(
                reader,
                entry -> entry.offset() < snapshot.end()
                        ? snapshot.owed().contains(entry)
                        : entry.isFor(reader) || entry.isFor(snapshot.source()));
    }

    void seek(String id, long millis) {
        Reader reader = readers.get(id);
        replay(
                reader,
                entry -> entry.millis() >= millis
                        && (reader.owed.containsValue(entry) || (retains && entry.isFor(reader))));
    }

    private Entry append(String text, long millis, Reader only) {
        Entry entry = new Entry(log.size(), text, millis, only);
        log.add(entry);
        return entry;
    }

    private void replay(Reader reader, Predicate<Entry> wanted) {
        Map<String, Entry> owed = new LinkedHashMap<>();
        log.stream().filter(wanted).forEach(entry -> owed.putIfAbsent(entry.text(), entry));
        reader.owed = owed;
    }
}
