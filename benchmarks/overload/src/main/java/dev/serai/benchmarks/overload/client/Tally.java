package dev.serai.benchmarks.overload.client;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;

/** What all the clients of one run have seen so far. Any thread may use it. */
public final class Tally {
    private final LongAdder answers = new LongAdder();
    private final LongAdder confirmed = new LongAdder();
    private final List<Receipts> receipts = new CopyOnWriteArrayList<>();
    private final Multiset<String> retried = ConcurrentHashMultiset.create();
    private final Set<String> failures = ConcurrentHashMap.newKeySet();

    void countAnswer() {
        answers.increment();
    }

    void countConfirmed(int messages) {
        confirmed.add(messages);
    }

    void add(Receipts subscription) {
        receipts.add(subscription);
    }

    /** Counts a status after which a client tries again. */
    public void countRetry(String status) {
        retried.add(status);
    }

    /** Fails the run. */
    public void fail(String reason) {
        failures.add(reason);
    }

    /** The messages whose publish has succeeded. */
    public long confirmed() {
        return confirmed.sum();
    }

    /** The messages that have arrived, counted once for each subscription. */
    public long delivered() {
        return receipts.stream().mapToLong(Receipts::count).sum();
    }

    /** Waits until every confirmed message has reached every subscription that it is due at. */
    public void awaitDeliveries() throws InterruptedException {
        Receipts.awaitAll(receipts);
    }

    /** Says how many confirmed messages have yet to arrive, if any. */
    public Optional<String> describeMissing() {
        List<Receipts> behind =
                receipts.stream().filter(one -> one.missing() > 0).toList();
        return behind.stream().findFirst().map(first -> "%d deliveries are missing from %d subscriptions, such as %s"
                .formatted(behind.stream().mapToLong(Receipts::missing).sum(), behind.size(), first.subscription()));
    }

    /** A number that grows with each successful call and each new message, but not with retries or duplicates. */
    public long progress() {
        return answers.sum() + delivered();
    }

    /** How often each status was retried. */
    public Map<String, Integer> retried() {
        Map<String, Integer> counts = new TreeMap<>();
        retried.forEachEntry(counts::put);
        return counts;
    }

    public List<String> failures() {
        return failures.stream().sorted().toList();
    }
}
