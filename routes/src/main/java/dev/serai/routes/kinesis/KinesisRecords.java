package dev.serai.routes.kinesis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.pubsub.v1.PubsubMessage;
import java.math.BigInteger;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.kinesis.model.PutRecordsRequestEntry;
import software.amazon.awssdk.services.kinesis.model.StreamDescriptionSummary;

/**
 * Makes the records that a bridge out writes to Kinesis. The result depends on nothing but the arguments, so a
 * verification can work it out again.
 */
public final class KinesisRecords {

    private static final int MAX_KEY_CHARS = 256;
    private static final int HASH_KEY_BITS = 128;
    private static final Pattern HASH_KEY = Pattern.compile("0|[1-9]\\d{0,38}");

    private KinesisRecords() {}

    /**
     * The record for a delivered message: its data, under its {@link #partitionKey}. There is no room for attributes.
     *
     * @throws IllegalArgumentException if its explicit hash key is not one
     */
    public static PutRecordsRequestEntry of(PubsubMessage message) {
        String hashKey = message.getAttributesMap().get(KinesisMessages.EXPLICIT_HASH_KEY);
        if (hashKey != null
                && (!HASH_KEY.matcher(hashKey).matches() || new BigInteger(hashKey).bitLength() > HASH_KEY_BITS)) {
            throw new IllegalArgumentException(
                    "The attribute " + KinesisMessages.EXPLICIT_HASH_KEY + " is not a number of up to 128 bits.");
        }
        return PutRecordsRequestEntry.builder()
                .data(SdkBytes.fromByteArrayUnsafe(message.getData().toByteArray()))
                .partitionKey(partitionKey(message))
                .explicitHashKey(hashKey)
                .build();
    }

    /** The ordering key, or else the key that it had in Kinesis, or else the message's id. One too long is hashed. */
    public static String partitionKey(PubsubMessage message) {
        String key = message.getOrderingKey();
        if (key.isEmpty()) {
            key = message.getAttributesOrDefault(KinesisMessages.PARTITION_KEY, "");
        }
        if (key.isEmpty()) {
            return message.getMessageId();
        }
        boolean fits = key.codePointCount(0, key.length()) <= MAX_KEY_CHARS;
        return fits ? key : "sha256:" + Hashing.sha256().hashString(key, UTF_8);
    }

    /** Tells a stream from those of the same name in other regions and accounts, and from earlier ones. */
    public static String streamId(StreamDescriptionSummary stream) {
        return stream.streamARN() + "@" + stream.streamCreationTimestamp().getEpochSecond();
    }

    /** Whether a bridge in made this message from a record of this very stream, so that a bridge out does not send it. */
    public static boolean cameFrom(PubsubMessage message, String streamId) {
        return streamId.equals(message.getAttributesMap().get(KinesisMessages.STREAM_ID));
    }

    static String place(String streamId, String shardId, String sequenceNumber) {
        return streamId + "/" + shardId + "/" + sequenceNumber;
    }

    static String placeOf(PubsubMessage read) {
        return place(
                read.getAttributesOrThrow(KinesisMessages.STREAM_ID),
                read.getAttributesOrThrow(KinesisMessages.SHARD_ID),
                read.getAttributesOrThrow(KinesisMessages.SEQUENCE_NUMBER));
    }
}
