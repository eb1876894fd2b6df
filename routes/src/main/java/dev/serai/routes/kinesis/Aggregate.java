package dev.serai.routes.kinesis;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The user's records that the Kinesis Producer Library has packed into one: a magic number, a protobuf, its MD5. */
record Aggregate(List<UserRecord> records) {

    /** A record as the user put it. */
    record UserRecord(
            String partitionKey, @Nullable BigInteger explicitHashKey, ByteString data, Map<String, String> tags) {

        BigInteger hashKey() {
            return explicitHashKey != null
                    ? explicitHashKey
                    : new BigInteger(
                            1,
                            MD5.hashString(partitionKey, StandardCharsets.UTF_8).asBytes());
        }
    }

    @SuppressWarnings("deprecation") // The format prescribes MD5.
    private static final HashFunction MD5 = Hashing.md5();

    private static final ByteString MAGIC = ByteString.fromHex("f3899ac2");
    private static final int DIGEST_BYTES = 16;
    private static final int MAX_HASH_KEY_DIGITS = 39;

    // The field numbers of the messages AggregatedRecord, Record and Tag.
    private static final int PARTITION_KEY_TABLE = 1;
    private static final int HASH_KEY_TABLE = 2;
    private static final int RECORDS = 3;
    private static final int PARTITION_KEY_INDEX = 1;
    private static final int HASH_KEY_INDEX = 2;
    private static final int DATA = 3;
    private static final int TAGS = 4;
    private static final int TAG_KEY = 1;
    private static final int TAG_VALUE = 2;

    /** Unpacks the data, unless it is anything but a sound aggregate: a user's own bytes may begin like one. */
    static Optional<Aggregate> parse(ByteString data) {
        int digestAt = data.size() - DIGEST_BYTES;
        if (digestAt <= MAGIC.size() || !data.startsWith(MAGIC)) {
            return Optional.empty();
        }
        ByteString body = data.substring(MAGIC.size(), digestAt);
        byte[] digest = MD5.hashBytes(body.asReadOnlyByteBuffer()).asBytes();
        if (!Arrays.equals(digest, data.substring(digestAt).toByteArray())) {
            return Optional.empty();
        }
        try {
            List<UserRecord> records = unpack(UnknownFieldSet.parseFrom(body));
            return records.isEmpty() ? Optional.empty() : Optional.of(new Aggregate(records));
        } catch (InvalidProtocolBufferException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    private static List<UserRecord> unpack(UnknownFieldSet body) throws InvalidProtocolBufferException {
        List<String> partitionKeys = new ArrayList<>();
        for (ByteString key : all(body, PARTITION_KEY_TABLE)) {
            partitionKeys.add(text(key));
        }
        List<BigInteger> hashKeys = new ArrayList<>();
        for (ByteString key : all(body, HASH_KEY_TABLE)) {
            require(key.size() <= MAX_HASH_KEY_DIGITS);
            hashKeys.add(new BigInteger(text(key)));
        }
        List<UserRecord> records = new ArrayList<>();
        for (ByteString packed : all(body, RECORDS)) {
            UnknownFieldSet fields = UnknownFieldSet.parseFrom(packed);
            records.add(new UserRecord(
                    lookUp(partitionKeys, fields, PARTITION_KEY_INDEX),
                    fields.hasField(HASH_KEY_INDEX) ? lookUp(hashKeys, fields, HASH_KEY_INDEX) : null,
                    only(all(fields, DATA)),
                    fields.hasField(TAGS) ? tags(fields) : Map.of()));
        }
        return records;
    }

    private static Map<String, String> tags(UnknownFieldSet record) throws InvalidProtocolBufferException {
        Map<String, String> tags = new HashMap<>();
        for (ByteString packed : all(record, TAGS)) {
            UnknownFieldSet tag = UnknownFieldSet.parseFrom(packed);
            String value = tag.hasField(TAG_VALUE) ? text(only(all(tag, TAG_VALUE))) : "";
            require(tags.put(text(only(all(tag, TAG_KEY))), value) == null);
        }
        return tags;
    }

    private static <T> T lookUp(List<T> table, UnknownFieldSet record, int field)
            throws InvalidProtocolBufferException {
        long index = only(record.getField(field).getVarintList());
        require(index >= 0 && index < table.size());
        return table.get((int) index);
    }

    private static List<ByteString> all(UnknownFieldSet message, int field) {
        return message.getField(field).getLengthDelimitedList();
    }

    private static <T> T only(List<T> values) throws InvalidProtocolBufferException {
        require(values.size() == 1);
        return values.get(0);
    }

    private static String text(ByteString bytes) throws InvalidProtocolBufferException {
        require(bytes.isValidUtf8());
        return bytes.toStringUtf8();
    }

    private static void require(boolean condition) throws InvalidProtocolBufferException {
        if (!condition) {
            throw new InvalidProtocolBufferException("Not an aggregate");
        }
    }
}
