package dev.serai.broker.internal.delivery.state;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import java.util.Arrays;

/** A queue of offsets, each kept as a varint of its distance from the one before: one to three bytes in practice. */
final class OffsetQueue {

    private static final int MAX_VARINT_BYTES = 10;

    private byte[] distances = {};
    private int readAt;
    private int writeAt;
    private long head = OffsetSet.NONE;
    private long tail;
    private int size;

    boolean isEmpty() {
        return head == OffsetSet.NONE;
    }

    int size() {
        return size;
    }

    /** The first offset, or {@link OffsetSet#NONE}. */
    long peek() {
        return head;
    }

    void add(long offset) {
        if (isEmpty()) {
            head = offset;
        } else {
            append(CodedOutputStream.encodeZigZag64(offset - tail));
        }
        tail = offset;
        size++;
    }

    /** A view to {@link #drop} from without changing this queue. It shares the bytes, so neither may be added to. */
    OffsetQueue view() {
        OffsetQueue view = new OffsetQueue();
        view.distances = distances;
        view.readAt = readAt;
        view.writeAt = writeAt;
        view.head = head;
        view.size = size;
        return view;
    }

    /** Removes the first offset. */
    void drop() {
        size--;
        if (readAt == writeAt) {
            head = OffsetSet.NONE;
            return;
        }
        long distance = 0;
        byte next;
        int shift = 0;
        do {
            next = distances[readAt++];
            distance |= (next & 0x7fL) << shift;
            shift += 7;
        } while (next < 0);
        head += CodedInputStream.decodeZigZag64(distance);
    }

    private void append(long distance) {
        if (writeAt + MAX_VARINT_BYTES > distances.length) {
            int used = writeAt - readAt;
            distances = Arrays.copyOfRange(distances, readAt, writeAt + used / 2 + 2 * MAX_VARINT_BYTES);
            readAt = 0;
            writeAt = used;
        }
        long rest = distance;
        while ((rest & ~0x7fL) != 0) {
            distances[writeAt++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        distances[writeAt++] = (byte) rest;
    }
}
