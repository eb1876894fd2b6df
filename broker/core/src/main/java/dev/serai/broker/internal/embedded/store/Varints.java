package dev.serai.broker.internal.embedded.store;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A stored record that is a row of numbers, each a protobuf varint. */
public final class Varints {

    private Varints() {}

    public static byte[] encode(long... numbers) {
        int size = 0;
        for (long number : numbers) {
            size += CodedOutputStream.computeUInt64SizeNoTag(number);
        }
        byte[] record = new byte[size];
        CodedOutputStream out = CodedOutputStream.newInstance(record);
        try {
            for (long number : numbers) {
                out.writeUInt64NoTag(number);
            }
        } catch (IOException e) {
            throw new IllegalStateException("The record's size was computed wrongly", e);
        }
        return record;
    }

    /** Decodes a record that has to exist, and to hold at least this many numbers. */
    public static long[] decode(byte @Nullable [] record, int fields) {
        long[] numbers = decode(record);
        if (numbers.length < fields) {
            throw new StoreException("a record is damaged: it has " + numbers.length + " of " + fields + " fields");
        }
        return numbers;
    }

    /** Decodes a record that has to exist. */
    public static long[] decode(byte @Nullable [] record) {
        if (record == null) {
            throw new StoreException("a record is missing");
        }
        long[] numbers = new long[record.length];
        int count = 0;
        CodedInputStream in = CodedInputStream.newInstance(record);
        try {
            while (!in.isAtEnd()) {
                numbers[count++] = in.readUInt64();
            }
        } catch (IOException e) {
            throw new StoreException("a record is damaged", e);
        }
        return Arrays.copyOf(numbers, count);
    }
}
