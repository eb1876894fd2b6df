package dev.serai.kafka.record;

import static java.util.Comparator.comparingLong;

import com.google.common.collect.Comparators;
import com.google.common.collect.Lists;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.serai.broker.internal.delivery.state.Attempts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The attempts of a few neighbouring messages, in order and already encoded. A failing message so takes about 12 bytes
 * of the heap, and storing a {@link PartitionProgress} copies the pages that have not changed. The record itself holds
 * one list, and shows no pages.
 */
public record HistoryPage(long firstOffset, int size, ByteString bytes) {

    private static final int MAX_SIZE = 64;
    private static final Comparator<History> BY_OFFSET = comparingLong(History::offset);

    /** The attempts of one message. */
    public record History(
            long offset,
            Attempts attempts,
            long retryAt,
            @Nullable String lastError) {

        private static History read(RecordFormat.In in) {
            return new History(in.number(), new Attempts(in.count(), in.count()), in.number(), in.optionalText());
        }

        private void write(RecordFormat.Out out) {
            out.number(offset)
                    .number(attempts.failures())
                    .number(attempts.crashes())
                    .number(retryAt)
                    .text(lastError);
        }
    }

    /** Encodes histories as pages in the order of their offsets. */
    public static List<HistoryPage> of(Stream<History> histories) {
        return Lists.partition(histories.sorted(BY_OFFSET).toList(), MAX_SIZE).stream()
                .map(page -> {
                    RecordFormat.Out out = RecordFormat.Out.part();
                    page.forEach(history -> history.write(out));
                    // The chunks that it was written in would take more memory than one array.
                    ByteString bytes =
                            UnsafeByteOperations.unsafeWrap(out.done().toByteArray());
                    return new HistoryPage(page.get(0).offset(), page.size(), bytes);
                })
                .toList();
    }

    /** The pages share the bytes of the record, unless 0.1.0 has stored it, which kept no order. */
    static List<HistoryPage> readAll(RecordFormat.In in) {
        List<HistoryPage> pages = new ArrayList<>();
        boolean inOrder = true;
        long lastOffset = Long.MIN_VALUE;
        for (int left = in.count(); left > 0; left -= MAX_SIZE) {
            int start = in.position();
            List<History> page = in.list(Math.min(left, MAX_SIZE), History::read);
            inOrder &= lastOffset < page.get(0).offset() && Comparators.isInOrder(page, BY_OFFSET);
            lastOffset = page.get(page.size() - 1).offset();
            pages.add(new HistoryPage(page.get(0).offset(), page.size(), in.bytesSince(start)));
        }
        return inOrder ? pages : of(pages.stream().flatMap(HistoryPage::histories));
    }

    static void writeAll(List<HistoryPage> pages, RecordFormat.Out out) {
        out.number(pages.stream().mapToLong(HistoryPage::size).sum());
        pages.forEach(page -> out.append(page.bytes));
    }

    /** Decodes it. */
    public Stream<History> histories() {
        return RecordFormat.In.part(bytes).list(size, History::read).stream();
    }
}
