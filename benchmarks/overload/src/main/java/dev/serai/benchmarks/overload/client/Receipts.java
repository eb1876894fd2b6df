package dev.serai.benchmarks.overload.client;

import com.google.protobuf.ByteString;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;

/** The messages that have reached the consumers of one subscription. Duplicates are allowed, and count once. */
public final class Receipts {
    private final String subscription;
    private final Messages messages;
    private final IntPredicate isDue;
    private final Tally tally;
    private final BitSet received = new BitSet();
    private int count;

    Receipts(String subscription, Messages messages, IntPredicate isDue, Tally tally) {
        this.subscription = subscription;
        this.messages = messages;
        this.isDue = isDue;
        this.tally = tally;
    }

    /** The subscription's full name. */
    public String subscription() {
        return subscription;
    }

    /** Records a message, and fails the run if its data is not what was published. */
    public void add(int number, ByteString data) {
        if (!data.equals(messages.body(number))) {
            tally.fail(subscription + " got a message with other data");
        }
        add(number);
    }

    /** Records a message whose data has stayed in another process. */
    public synchronized void add(int number) {
        if (!isDue.test(number)) {
            tally.fail(subscription + " got a message that its filter excludes");
        } else if (!received.get(number)) {
            received.set(number);
            count++;
        }
    }

    /** Waits until every message that is confirmed by now has arrived. Only an interrupt ends the wait sooner. */
    public void awaitAll() throws InterruptedException {
        BitSet confirmed = messages.confirmed();
        for (int number = confirmed.nextSetBit(0); number >= 0; number = confirmed.nextSetBit(number + 1)) {
            while (isMissing(number)) {
                Thread.sleep(10);
            }
        }
    }

    /** The same, for several subscriptions. */
    public static void awaitAll(List<Receipts> subscriptions) throws InterruptedException {
        for (Receipts receipts : subscriptions) {
            receipts.awaitAll();
        }
    }

    synchronized int count() {
        return count;
    }

    long missing() {
        return messages.confirmed().stream().filter(this::isMissing).count();
    }

    private synchronized boolean isMissing(int number) {
        return isDue.test(number) && !received.get(number);
    }
}
