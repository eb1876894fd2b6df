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

    private final List<PeekedMessage> messages = new ArrayList<>();
    private final int max;
    private long bytes;

    /** For a caller that reads one message at a time. Others call {@link #at}. */
    public Peek(int max) {
        this.max = max;
    }

    /** Adds the next message, and returns false if there is none or it does not fit. */
    public boolean addNext(Iterator<PeekedMessage> unacked) {
        return !isFull() && unacked.hasNext() && add(unacked.next());
    }

    /** Adds a message, and returns false if it does not fit. */
    public boolean add(PeekedMessage next) {
        bytes += next.message().getSerializedSize();
        return !isFull() && messages.add(next);
    }

    /** Whether it has all the messages that were asked for, or has met one that does not fit. */
    public boolean isFull() {
        return messages.size() == max || (bytes > MAX_BYTES && !messages.isEmpty());
    }

    public List<PeekedMessage> messages() {
        return messages;
    }

    /** The unacked messages of a partition, which are read as they are asked for. */
    public static Iterator<PeekedMessage> unacked(PartitionFacts partition) {
        return Iterators.transform(partition.unacked(), entry -> peek(partition, entry));
    }

    /** Within a partition the messages are in the order of their offsets, and partitions are merged by publish time. */
    public static List<PeekedMessage> at(List<? extends PartitionFacts> partitions, int max) {
        List<PeekedMessage> oldest = List.of();
        for (PartitionFacts partition : partitions) {
            oldest = firstThatFit(
                    Iterators.mergeSorted(
                            List.of(
                                    oldest.iterator(),
                                    firstThatFit(unacked(partition), max).iterator()),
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
                history.lastError(),
                history.nextAttempt(),
                false);
    }

    private static List<PeekedMessage> firstThatFit(Iterator<PeekedMessage> messages, int max) {
        Peek first = new Peek(max);
        while (first.addNext(messages)) {}
        return first.messages();
    }
}
