package dev.serai.kafka.publish;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class UnkeyedPartitionerTest {

    private static final int PARTITIONS = 8;
    private static final int BATCH_BYTES = 400_000;

    private final UnkeyedPartitioner rotation = new UnkeyedPartitioner(PARTITIONS, BATCH_BYTES);
    private long nanos = -SECONDS.toNanos(3);

    @Test
    void aLightLoadGoesRoundEvenRightAfterAHeavyOne() {
        deal(200_000, MICROSECONDS.toNanos(10));

        assertThat(deal(PARTITIONS, SECONDS.toNanos(1))).doesNotHaveDuplicates();
    }

    @Test
    void aBurstIsSharedAboutEvenly() {
        Multiset<Integer> shares = HashMultiset.create(deal(1_000, MICROSECONDS.toNanos(1)));

        assertThat(shares.entrySet()).hasSize(PARTITIONS).allSatisfy(share -> assertThat(share.getCount())
                .isBetween(100, 150));
    }

    @Test
    void aHeavyLoadFillsFourBatchesForEachPartition() {
        deal(200_000, MICROSECONDS.toNanos(10));

        List<Integer> dealt = deal(10 * 1_600 + 1, MICROSECONDS.toNanos(10));

        assertThat(IntStream.range(1, dealt.size()).filter(n -> !dealt.get(n).equals(dealt.get(n - 1))))
                .hasSize(10);
    }

    /** The partitions of so many messages of 1,000 bytes, which come at this interval. */
    private List<Integer> deal(int messages, long intervalNanos) {
        return IntStream.range(0, messages)
                .mapToObj(n -> rotation.next(1_000, nanos += intervalNanos))
                .toList();
    }
}
