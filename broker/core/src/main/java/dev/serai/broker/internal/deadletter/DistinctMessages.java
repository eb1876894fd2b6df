package dev.serai.broker.internal.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.DeadLetterAttributes;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a backlog from holding one message twice: as it was published and as it was redriven, or from two redrives.
 *
 * <p>A redriven message is stored with the id that it had first. That id came through a dead letter's attributes, which
 * anyone can set, so two messages count as one only if their contents are the same too.
 */
public final class DistinctMessages {

    /** Bounds the memory. Past it, a message that was redriven twice may come twice. */
    private static final int MAX_REDRIVEN = 100_000;

    private final Function<String, @Nullable PubsubMessage> published;
    private final long expiredUpToMillis;
    private final Set<Long> redriven = new HashSet<>();

    /**
     * The function finds a message of the backlog by its id. One that was published by {@code expiredUpToMillis} is
     * about to leave the backlog, and so takes the place of no other.
     */
    public DistinctMessages(Function<String, @Nullable PubsubMessage> published, long expiredUpToMillis) {
        this.published = published;
        this.expiredUpToMillis = expiredUpToMillis;
    }

    /** Adds a redriven message, under its first id if that is known, and returns whether the backlog lacked it. */
    @CanIgnoreReturnValue
    public boolean add(PubsubMessage message) {
        if (message.getMessageId().isEmpty()) {
            return true;
        }
        long fingerprint = fingerprint(message);
        PubsubMessage first = published.apply(message.getMessageId());
        if (first != null && !isExpired(first) && fingerprint(first) == fingerprint) {
            return false;
        }
        boolean remembers = redriven.size() < MAX_REDRIVEN && !isExpired(message);
        return remembers ? redriven.add(fingerprint) : !redriven.contains(fingerprint);
    }

    private boolean isExpired(PubsubMessage message) {
        return message.hasPublishTime() && Timestamps.toMillis(message.getPublishTime()) <= expiredUpToMillis;
    }

    private static long fingerprint(PubsubMessage message) {
        Hasher hasher = Hashing.sha256().newHasher();
        put(hasher, message.getMessageIdBytes());
        put(hasher, message.getOrderingKeyBytes());
        put(hasher, message.getData());
        new TreeMap<>(message.getAttributesMap()).forEach((name, value) -> {
            if (!name.startsWith(DeadLetterAttributes.PREFIX)) {
                put(hasher, ByteString.copyFrom(name, UTF_8));
                put(hasher, ByteString.copyFrom(value, UTF_8));
            }
        });
        return hasher.hash().asLong();
    }

    private static void put(Hasher hasher, ByteString field) {
        hasher.putInt(field.size()).putBytes(field.asReadOnlyByteBuffer());
    }
}
