package dev.serai.benchmarks.overload.client;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.Payloads;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The numbered messages of one topic: what each of them holds, and which of them are confirmed. */
public final class Messages {
    /** The attribute that holds a message's number. */
    public static final String NUMBER = "number";

    /** A filter that passes the messages that are {@linkplain #isRare rare}. */
    public static final String RARE_FILTER = "attributes:rare";

    private final IntFunction<ByteString> bodies;
    private final int rareRemainder;
    private final AtomicInteger nextNumber = new AtomicInteger();
    private final BitSet confirmed = new BitSet();

    /** The function gives the data for a number. The seed picks the rare messages. */
    public Messages(IntFunction<ByteString> bodies, long seed) {
        this.bodies = bodies;
        rareRemainder = new Random(seed).nextInt(100);
    }

    /** Data of this length, which differs from one number to the next. */
    public static IntFunction<ByteString> ofLength(int length) {
        return number -> UnsafeByteOperations.unsafeWrap(Payloads.numbered(number, length));
    }

    /** Whether this is the one message in a hundred that is rare. */
    public boolean isRare(int number) {
        return number % 100 == rareRemainder;
    }

    ByteString body(int number) {
        return bodies.apply(number);
    }

    /** Makes messages with numbers that no other has. */
    List<PubsubMessage> next(int count) {
        int first = nextNumber.getAndAdd(count);
        return IntStream.range(first, first + count).mapToObj(this::message).toList();
    }

    synchronized void confirm(List<PubsubMessage> batch) {
        int first = numberOf(batch.get(0));
        confirmed.set(first, first + batch.size());
    }

    synchronized BitSet confirmed() {
        return (BitSet) confirmed.clone();
    }

    public static int numberOf(PubsubMessage message) {
        return Integer.parseInt(message.getAttributesOrThrow(NUMBER));
    }

    private PubsubMessage message(int number) {
        PubsubMessage.Builder message =
                PubsubMessage.newBuilder().setData(body(number)).putAttributes(NUMBER, Integer.toString(number));
        if (isRare(number)) {
            message.putAttributes("rare", "yes");
        }
        return message.build();
    }
}
