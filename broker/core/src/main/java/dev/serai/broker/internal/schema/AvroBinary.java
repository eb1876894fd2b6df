package dev.serai.broker.internal.schema;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.UnsafeByteOperations;
import java.io.IOException;
import org.apache.avro.Schema;

/**
 * Walks one bare Avro datum. Avro's numbers are Protocol Buffers' zigzag varints, and {@link CodedInputStream} reads
 * them, and checks each length against what is left.
 */
final class AvroBinary {

    // Nulls and records take no bytes, so a few bytes can stand for any number of values.
    private static final int FREE_VALUES = 10_000;
    private static final int VALUES_PER_BYTE = 16;

    private final CodedInputStream in;
    private long valuesLeft;
    private String location = "the top";

    private AvroBinary(ByteString payload) {
        // Only over an array does it know what is left before it allocates.
        in = CodedInputStream.newInstance(payload.toByteArray());
        valuesLeft = FREE_VALUES + (long) VALUES_PER_BYTE * payload.size();
    }

    static void check(Schema schema, ByteString payload) throws SchemaViolation {
        AvroBinary walk = new AvroBinary(payload);
        try {
            walk.value(schema, 1);
        } catch (IOException e) {
            throw walk.violation("it is cut short, or holds a malformed number or string");
        }
        int extra = payload.size() - walk.in.getTotalBytesRead();
        if (extra > 0) {
            throw new SchemaViolation(extra + " byte(s) follow its end");
        }
    }

    private void value(Schema schema, int depth) throws IOException, SchemaViolation {
        if (--valuesLeft < 0) {
            throw violation("it stands for far more values than it has bytes");
        }
        switch (schema.getType()) {
            case NULL -> {}
            case BOOLEAN -> {
                if ((in.readRawByte() & ~1) != 0) {
                    throw violation("a boolean is neither 0 nor 1");
                }
            }
            case INT -> number(Integer.MIN_VALUE, Integer.MAX_VALUE, "an int");
            case LONG -> in.readSInt64();
            case FLOAT -> in.skipRawBytes(Float.BYTES);
            case DOUBLE -> in.skipRawBytes(Double.BYTES);
            case FIXED -> in.skipRawBytes(schema.getFixedSize());
            case BYTES -> in.skipRawBytes(length());
            case STRING -> string();
            case ENUM -> number(0, schema.getEnumSymbols().size() - 1, "an enum's symbol");
            case UNION ->
                value(schema.getTypes().get(number(0, schema.getTypes().size() - 1, "a union's branch")), depth);
            case ARRAY, MAP -> blocks(schema, depth);
            case RECORD -> {
                SchemaViolation.checkDepth(depth);
                for (Schema.Field field : schema.getFields()) {
                    location = field.name();
                    value(field.schema(), depth + 1);
                }
            }
        }
    }

    private void blocks(Schema schema, int depth) throws IOException, SchemaViolation {
        SchemaViolation.checkDepth(depth);
        boolean map = schema.getType() == Schema.Type.MAP;
        for (int count = blockCount(); count != 0; count = blockCount()) {
            // A negative count is followed by the block's size, which readers trust in order to skip it.
            int size = count < 0 ? length() : 0;
            int start = in.getTotalBytesRead();
            for (int i = Math.abs(count); i > 0; i--) {
                if (map) {
                    string();
                }
                value(map ? schema.getValueType() : schema.getElementType(), depth + 1);
            }
            if (count < 0 && in.getTotalBytesRead() - start != size) {
                throw violation("a block is not of the size that it declares");
            }
        }
    }

    private int blockCount() throws IOException, SchemaViolation {
        return number(-Integer.MAX_VALUE, Integer.MAX_VALUE, "a count of items");
    }

    private void string() throws IOException, SchemaViolation {
        if (!UnsafeByteOperations.unsafeWrap(in.readRawBytes(length())).isValidUtf8()) {
            throw violation("a string is not UTF-8");
        }
    }

    private int length() throws IOException, SchemaViolation {
        return number(0, Integer.MAX_VALUE, "a length");
    }

    @CanIgnoreReturnValue
    private int number(int least, int most, String what) throws IOException, SchemaViolation {
        long number = in.readSInt64();
        if (number < least || number > most) {
            throw violation(what + " is out of range");
        }
        return (int) number;
    }

    private SchemaViolation violation(String problem) {
        return new SchemaViolation(problem + ", at " + location);
    }
}
