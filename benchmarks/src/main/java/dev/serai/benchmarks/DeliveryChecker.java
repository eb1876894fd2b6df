package dev.serai.benchmarks;

import static com.google.common.base.Preconditions.checkState;

import java.time.Duration;
import java.util.BitSet;
import java.util.concurrent.TimeUnit;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.jspecify.annotations.Nullable;

/** The last processor of a route. It checks that each numbered message arrives once, intact and in order. */
public final class DeliveryChecker implements Processor {

    private final int length;
    private final Duration idleTimeout;
    private final BitSet seen = new BitSet();
    private IntUnaryOperator predecessor = number -> -1;
    private IntConsumer listener = number -> {};
    private int count;
    private int awaited = Integer.MAX_VALUE;
    private @Nullable String error;

    /** For bodies of the usual length. */
    public DeliveryChecker() {
        this(Payloads.SIZE, Duration.ofSeconds(30));
    }

    /** For bodies of this length. A wait fails once nothing has arrived for as long as {@code idleTimeout}. */
    public DeliveryChecker(int length, Duration idleTimeout) {
        this.length = length;
        this.idleTimeout = idleTimeout;
    }

    /** Requires each message to come after the one that this function names, or after none if that is negative. */
    public synchronized void requireOrder(IntUnaryOperator predecessor) {
        this.predecessor = predecessor;
    }

    /** Tells a listener each number as it arrives, one at a time. */
    public synchronized void listen(IntConsumer listener) {
        this.listener = listener;
    }

    @Override
    public void process(Exchange exchange) {
        add(exchange.getMessage().getBody(byte[].class));
    }

    /**
     * Checks one body. An error is kept for {@link #await}, since throwing it would only have the message redelivered.
     */
    public synchronized void add(byte[] body) {
        int number = Payloads.numberOf(body);
        if (number < 0 || body.length != length || !Payloads.isIntact(body)) {
            error = "Message " + number + " is damaged";
        } else {
            int before = predecessor.applyAsInt(number);
            if (seen.get(number)) {
                error = "Message " + number + " arrived twice";
            } else if (before >= 0 && !seen.get(before)) {
                error = "Message " + number + " overtook message " + before;
            }
            seen.set(number);
            listener.accept(number);
        }
        if (++count == awaited || error != null) {
            notifyAll();
        }
    }

    /** Waits for the messages numbered from zero up to this total, and fails unless exactly those have come. */
    public void await(int total) throws InterruptedException {
        await(total, number -> true);
    }

    /** The same, but only the numbers that pass the test must arrive. */
    public void await(int total, IntPredicate isExpected) throws InterruptedException {
        BitSet expected = new BitSet(total);
        for (int number = 0; number < total; number++) {
            expected.set(number, isExpected.test(number));
        }
        await(expected);
    }

    private synchronized void await(BitSet expected) throws InterruptedException {
        awaited = expected.cardinality();
        int lastCount = count;
        long progressAt = System.nanoTime();
        while (count < awaited && error == null && System.nanoTime() - progressAt < idleTimeout.toNanos()) {
            TimeUnit.SECONDS.timedWait(this, 1);
            if (count > lastCount) {
                lastCount = count;
                progressAt = System.nanoTime();
            }
        }
        checkState(error == null, "%s", error);
        expected.xor(seen);
        int wrong = expected.nextSetBit(0);
        checkState(
                wrong < 0,
                "Message %s %s; %s arrived of %s",
                wrong,
                wrong >= 0 && seen.get(wrong) ? "was not due" : "is missing",
                count,
                awaited);
    }
}
