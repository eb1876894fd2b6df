package dev.serai.broker.admin;

import com.google.protobuf.ByteString;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A complete copy of a record that a bridge could not pass on.
 *
 * @param id names it in its bridge's quarantine
 * @param time when it was quarantined
 * @param sourceId its position in the source
 * @param fields all of it but the data, such as its key and headers
 */
public record QuarantinedRecord(
        String id,
        Instant time,
        String sourceId,
        String reason,
        @Nullable ByteString data,
        List<Field> fields) {

    /** A named part of a record. Names may repeat. */
    public record Field(String name, @Nullable ByteString value) {}
}
