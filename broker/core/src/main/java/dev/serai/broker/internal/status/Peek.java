package dev.serai.broker.internal.status;

import static java.util.Comparator.comparing;

import com.google.common.collect.Iterators;
import com.google.protobuf.util.Timestamps;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.spi.LogEntry;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Reads the oldest unacked messages of a subscription, and changes nothing. */
public final class Peek {

    private static final long MAX_BYTES = 4 << 20;

    private Peek() {}

    /** Within a partition the messages are in the order of their offsets, and partitions are merged by publish time. */
    public static List<PeekedMessage> at(List<? extends PartitionFacts> partitions, int max) {
        List<PeekedMessage> oldest = List.of();
        for (PartitionFacts partition : partitions) {
            Iterator<PeekedMessage> unacked = Iterators.transform(partition.unacked(), entry -> peek(partition, entry));
            oldest = firstThatFit(
                    Iterators.mergeSorted(
                            List.of(
                                    oldest.iterator(),
                                    firstThatFit(unacked, max).iterator()),
                            comparing(peeked -> peeked.message().getPublishTime(), Timestamps.comparator())),
                    max);
        }
        return oldest;
    }

    private static PeekedMessage peek(PartitionFacts partition, LogEntry entry) {
        Symptoms.Failing history = partition.failing(entry.offset());
        return new PeekedMessage(
                entry.message().decode(),
                partition.isInFlight(entry.offset()),
                history.failedAttempts(),
                history.lastError());
    }

    private static List<PeekedMessage> firstThatFit(Iterator<PeekedMessage> messages, int max) {
        List<PeekedMessage> first = new ArrayList<>();
        long bytes = 0;
        while (first.size() < max && messages.hasNext()) {
            PeekedMessage next = messages.next();
            bytes += next.message().getSerializedSize();
            if (bytes > MAX_BYTES && !first.isEmpty()) {
                break;
            }
            first.add(next);
        }
        return first;
    }
}
