package dev.serai.kafka.record;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableRangeSet;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.primitives.ImmutableLongArray;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import com.google.protobuf.Parser;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The form of our own records in Kafka: a format number, then protobuf's varints and strings, with no tags. */
public final class RecordFormat {

    private static final int FORMAT = 1;

    private RecordFormat() {}

    private interface Step<T> {
        T run() throws IOException;
    }

    private interface Write {
        void run() throws IOException;
    }

    /** Builds a record. */
    public static final class Out {
        private final ByteString.Output bytes = ByteString.newOutput();
        private final CodedOutputStream out = CodedOutputStream.newInstance(bytes, 128);

        public Out() {
            this(true);
        }

        private Out(boolean whole) {
            if (whole) {
                number(FORMAT);
            }
        }

        /** Builds values with no format number, to {@link #append} to a record later. */
        static Out part() {
            return new Out(false);
        }

        @CanIgnoreReturnValue
        Out append(ByteString part) {
            return write(() -> out.writeRawBytes(part));
        }

        @CanIgnoreReturnValue
        public Out number(long number) {
            return write(() -> out.writeSInt64NoTag(number));
        }

        @CanIgnoreReturnValue
        Out flag(boolean flag) {
            return number(flag ? 1 : 0);
        }

        @CanIgnoreReturnValue
        public Out text(@Nullable String text) {
            flag(text != null);
            return text == null ? this : bytes(ByteString.copyFromUtf8(text));
        }

        @CanIgnoreReturnValue
        public Out bytes(ByteString value) {
            return write(() -> out.writeBytesNoTag(value));
        }

        @CanIgnoreReturnValue
        Out deliveryId(DeliveryId id) {
            return number(id.offset()).number(id.epoch()).number(id.number());
        }

        @CanIgnoreReturnValue
        Out numbers(ImmutableLongArray numbers) {
            number(numbers.length());
            numbers.forEach(this::number);
            return this;
        }

        /** Each range includes its lower end, and not its upper one. */
        @CanIgnoreReturnValue
        Out ranges(RangeSet<Long> offsets) {
            return list(offsets.asRanges(), (range, to) -> to.number(range.lowerEndpoint())
                    .number(range.upperEndpoint() - range.lowerEndpoint()));
        }

        @CanIgnoreReturnValue
        <T> Out list(Collection<T> items, BiConsumer<T, Out> writer) {
            number(items.size());
            items.forEach(item -> writer.accept(item, this));
            return this;
        }

        /** The bytes of the record. */
        public ByteString done() {
            write(out::flush);
            return bytes.toByteString();
        }

        @CanIgnoreReturnValue
        private Out write(Write step) {
            try {
                step.run();
                return this;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Reads a record, in the order in which it was built. */
    public static final class In {
        private final ByteString bytes;
        private final CodedInputStream in;

        public In(ByteString record) {
            this(record, true);
        }

        private In(ByteString bytes, boolean whole) {
            this.bytes = bytes;
            in = bytes.newCodedInput();
            if (whole && number() != FORMAT) {
                throw new BrokerException(
                        Code.FAILED_PRECONDITION,
                        "This namespace holds records of a newer Serai, or of another program: upgrade, or choose another namespace.");
            }
        }

        /** Reads values that no format number precedes. */
        static In part(ByteString values) {
            return new In(values, false);
        }

        int position() {
            return in.getTotalBytesRead();
        }

        /** What has been read since this {@link #position}. It is not a copy. */
        ByteString bytesSince(int position) {
            return bytes.substring(position, position());
        }

        boolean isAtEnd() {
            return read(in::isAtEnd);
        }

        public long number() {
            return read(in::readSInt64);
        }

        int count() {
            return Math.toIntExact(number());
        }

        boolean flag() {
            return number() != 0;
        }

        @Nullable
        String optionalText() {
            return flag() ? bytes().toStringUtf8() : null;
        }

        public String text() {
            return requireNonNull(optionalText());
        }

        ByteString bytes() {
            return read(in::readBytes);
        }

        public <M> M message(Parser<M> parser) {
            return read(() -> parser.parseFrom(bytes()));
        }

        DeliveryId deliveryId() {
            return new DeliveryId(number(), number(), number());
        }

        ImmutableLongArray numbers() {
            return ImmutableLongArray.copyOf(LongStream.range(0, number()).map(unused -> number()));
        }

        ImmutableRangeSet<Long> ranges() {
            return ImmutableRangeSet.copyOf(list(each -> {
                long from = number();
                return Range.closedOpen(from, from + number());
            }));
        }

        <T> List<T> list(Function<In, T> reader) {
            return list(count(), reader);
        }

        <T> List<T> list(int size, Function<In, T> reader) {
            return LongStream.range(0, size)
                    .mapToObj(unused -> reader.apply(this))
                    .toList();
        }

        private static <T> T read(Step<T> step) {
            try {
                return step.run();
            } catch (IOException e) {
                throw new BrokerException(Code.DATA_LOSS, "One of Serai's own records in Kafka is damaged.", e);
            }
        }
    }
}
