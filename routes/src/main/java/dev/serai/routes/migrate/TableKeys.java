package dev.serai.routes.migrate;

import com.google.common.hash.HashCode;
import com.google.common.io.ByteArrayDataInput;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Longs;
import com.google.protobuf.ByteString;
import java.math.BigInteger;

/** The keys of a migration's tables: the first letter of a name here, and then fields whose bytes sort as their values do. */
enum TableKeys {
    /** How many messages the evidence has given. */
    COUNTER,
    /** A message that came from the source, by place and then by id. */
    EVIDENCE,
    /** A message that came from elsewhere, by the content that a bridge out gives it, and then by id. */
    OUTGOING,
    /** A record's arrival, by order group and then by its turn in the source. */
    TURNS,
    /** A quarantined record, by place. */
    QUARANTINED,
    /** A record of the target, by content and then by turn. */
    ARRIVED,
    /** A message that a subscription has yet to ack, by place. */
    UNACKED,
    /** A record that a bridge out wrote and a group then consumed, by content and then by id. */
    PROCESSED,
    /** A message that no record of the target equals, by id. */
    LACKING,
    /** A message of which the target has an altered copy, by id. */
    DIFFERING,
    /** A record of the target that equals no message and is yet to be explained, by turn. */
    STRAY,
    /** A stray, by each family that it is in and then by turn. */
    FAMILY,
    /** A message in a stray's family, by that and then by turn. */
    KIN,
    /** A stray that has been matched with a message, by turn. */
    MATCHED;

    ByteString start() {
        return ByteString.copyFrom(new byte[] {tag()});
    }

    ByteString end() {
        return ByteString.copyFrom(new byte[] {(byte) (tag() + 1)});
    }

    ByteString of(HashCode hash) {
        return start().concat(ByteString.copyFrom(hash.asBytes()));
    }

    ByteString of(HashCode hash, long turn) {
        return of(hash).concat(number(turn));
    }

    ByteString of(HashCode hash, String messageId) {
        return of(hash).concat(ByteString.copyFromUtf8(messageId));
    }

    ByteString of(String messageId) {
        return start().concat(ByteString.copyFromUtf8(messageId));
    }

    ByteString of(RecordLog.Place place) {
        return of(place.part(), place.position());
    }

    ByteString of(String part, Position position) {
        byte[] offset = position.offset().toByteArray();
        ByteArrayDataOutput key = ByteStreams.newDataOutput();
        key.writeByte(tag());
        key.writeUTF(part);
        key.writeByte(offset.length);
        key.write(offset);
        key.writeInt(position.index());
        return ByteString.copyFrom(key.toByteArray());
    }

    /** The position in a key that starts with a place. */
    static Position positionIn(ByteString key) {
        ByteArrayDataInput in = ByteStreams.newDataInput(key.toByteArray(), 1);
        var unusedPart = in.readUTF();
        byte[] offset = new byte[in.readUnsignedByte()];
        in.readFully(offset);
        return new Position(new BigInteger(offset), in.readInt());
    }

    static boolean isBefore(ByteString key, ByteString other) {
        return ByteString.unsignedLexicographicalComparator().compare(key, other) < 0;
    }

    static ByteString number(long value) {
        return ByteString.copyFrom(Longs.toByteArray(value));
    }

    static long numberIn(ByteString bytes) {
        return Longs.fromByteArray(bytes.toByteArray());
    }

    private byte tag() {
        return (byte) name().charAt(0);
    }
}
