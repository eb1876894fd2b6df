package dev.serai.routes.migrate;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A short hash of each field of a record, by which an altered copy is traced to its original. It only ever names what a
 * {@link Digest} has found to be wrong, so it need not be strong.
 */
public record Likeness(ByteString hashes) {

    static final Likeness NONE = new Likeness(ByteString.EMPTY);

    /** That of a record with these fields, of which the key is the first. */
    public static Likeness of(byte[]... fields) {
        ByteBuffer hashes = ByteBuffer.allocate(fields.length * Long.BYTES);
        for (byte[] field : fields) {
            hashes.putLong(Hashing.farmHashFingerprint64().hashBytes(field).asLong());
        }
        return new Likeness(ByteString.copyFrom(hashes.array()));
    }

    /** For each field, a name for all the records that differ from this one in no other. */
    List<HashCode> families() {
        return IntStream.range(0, hashes.size() / Long.BYTES)
                .mapToObj(field -> new Digest()
                        .add(hashes.substring(0, field * Long.BYTES).toByteArray())
                        .add(hashes.substring((field + 1) * Long.BYTES).toByteArray())
                        .finish())
                .toList();
    }
}
