package dev.serai.benchmarks.torture.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.protobuf.UnsafeByteOperations;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.torture.history.Event;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Makes the seeded series of messages of one publisher, and the events that stand for them in a history. It is not
 * thread-safe.
 */
public final class LoadMessages {

    /** A size for the largest message that leaves room in a request for the rest of its batch. */
    public static final int LARGE = 8_000_000;

    private static final int KEYS = 32;

    private final String publisher;
    private final SplittableRandom random;
    private final int maxBytes;
    private long count;

    /**
     * Starts a series.
     *
     * @param publisher a name that no other series in the history has
     */
    public LoadMessages(String publisher, long seed, int maxBytes) {
        this.publisher = publisher;
        this.random = new SplittableRandom(seed ^ publisher.hashCode());
        this.maxBytes = maxBytes;
    }

    /** A batch of up to 20. Keys are the same in every series, so only one at a time may be {@code keyed}. */
    public List<PubsubMessage> nextBatch(boolean keyed) {
        // At most one is large.
        int large = random.nextInt(200) == 0 ? maxBytes : random.nextInt(20) == 0 ? 300_000 : 10_000;
        return Stream.concat(Stream.of(large), Stream.generate(() -> 1_000).limit(random.nextInt(20)))
                .map(limit -> next(random.nextInt(Math.min(limit, maxBytes)), keyed && random.nextInt(4) > 0))
                .toList();
    }

    private PubsubMessage next(int size, boolean keyed) {
        byte[] data = new byte[size];
        random.nextBytes(data);
        PubsubMessage.Builder message = PubsubMessage.newBuilder()
                .setData(UnsafeByteOperations.unsafeWrap(data))
                .setOrderingKey(keyed ? "key" + random.nextInt(KEYS) : "")
                .putAttributes("name", publisher + "-" + count++)
                .putAttributes("colour", random.nextInt(3) == 0 ? "red" : "blue");
        if (count % 100 == 1) {
            message.putAttributes("rare", "");
        }
        if (random.nextInt(100) == 0) {
            message.putAttributes("poison", "");
        }
        return message.build();
    }

    /** The event that comes before a message's publish. */
    public static Event publishing(PubsubMessage message) {
        return new Event.Publishing(
                nameOf(message), message.getOrderingKey(), digest(message), LoadSubscription.subscriptionsOf(message));
    }

    static Event delivered(LoadSubscription subscription, PubsubMessage message) {
        return new Event.Delivered(
                subscription.id(),
                nameOf(message),
                digest(message),
                message.getMessageId(),
                System.currentTimeMillis());
    }

    /** The name that a history knows a message by. */
    public static String nameOf(PubsubMessage message) {
        return message.getAttributesOrDefault("name", "nameless");
    }

    static boolean isPoison(PubsubMessage message) {
        return message.containsAttributes("poison");
    }

    /** Covers all that the publisher set. A dead letter gains attributes, which are left out. */
    private static String digest(PubsubMessage message) {
        TreeMap<String, String> attributes = new TreeMap<>(message.getAttributesMap());
        attributes.keySet().removeIf(name -> name.startsWith("CloudPubSubDeadLetter"));
        Hasher hasher = Hashing.crc32c().newHasher();
        return hasher.putString(attributes + message.getOrderingKey(), UTF_8)
                .putBytes(message.getData().toByteArray())
                .hash()
                .toString();
    }
}
