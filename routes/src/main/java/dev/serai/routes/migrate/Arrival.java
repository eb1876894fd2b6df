package dev.serai.routes.migrate;

import com.google.common.base.Ascii;
import com.google.common.hash.HashCode;
import com.google.common.io.ByteArrayDataInput;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.protobuf.ByteString;
import java.util.Optional;

/**
 * A record of a bridge out's target, as a verification stores it.
 *
 * @param turn how many were read before it
 * @param name its position
 * @param messageId that of the message which it is known to be made from, or empty
 */
record Arrival(long turn, String name, String messageId, Optional<HashCode> orderGroup, Likeness likeness) {

    /** Any producer can write a mark, and of any length. */
    private static final int MAX_ID_LENGTH = 256;

    ByteString encode() {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeLong(turn);
        out.writeUTF(name);
        out.writeUTF(Ascii.truncate(messageId, MAX_ID_LENGTH, ""));
        write(orderGroup.map(HashCode::asBytes).orElse(new byte[0]), out);
        write(likeness.hashes().toByteArray(), out);
        return ByteString.copyFrom(out.toByteArray());
    }

    static Arrival decode(ByteString stored) {
        ByteArrayDataInput in = ByteStreams.newDataInput(stored.toByteArray());
        return new Arrival(
                in.readLong(),
                in.readUTF(),
                in.readUTF(),
                Optional.of(read(in)).filter(group -> group.length > 0).map(HashCode::fromBytes),
                new Likeness(ByteString.copyFrom(read(in))));
    }

    private static void write(byte[] bytes, ByteArrayDataOutput out) {
        out.writeByte(bytes.length);
        out.write(bytes);
    }

    private static byte[] read(ByteArrayDataInput in) {
        byte[] bytes = new byte[in.readUnsignedByte()];
        in.readFully(bytes);
        return bytes;
    }
}
