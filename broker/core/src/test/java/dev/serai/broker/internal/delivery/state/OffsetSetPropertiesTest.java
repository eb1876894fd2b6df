package dev.serai.broker.internal.delivery.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.internal.embedded.store.Varints;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class OffsetSetPropertiesTest {

    @Test
    void aSetComesBackFromItsStoredRangesWholeOrPageByPage() {
        Random random = new Random(1);
        for (int i = 0; i < 200; i++) {
            OffsetSet set = new OffsetSet();
            TreeSet<Long> model = new TreeSet<>();
            long base = random.nextLong(1L << random.nextInt(62));
            for (int runs = random.nextInt(8); runs > 0; runs--) {
                long start = base + random.nextInt(4_000);
                LongStream.range(start, start + random.nextInt(1 << random.nextInt(11)))
                        .forEach(model::add);
            }
            model.forEach(set::add);

            OffsetSet whole = new OffsetSet();
            whole.addRanges(Varints.decode(Varints.encode(set.ranges())));
            OffsetSet paged = new OffsetSet();
            set.pages().forEach(page -> paged.addRanges(Varints.decode(Varints.encode(set.ranges(page)))));

            long[] expected = model.stream().mapToLong(Long::longValue).toArray();
            assertThat(offsetsOf(whole)).isEqualTo(expected);
            assertThat(offsetsOf(paged)).isEqualTo(expected);
        }
    }

    private static long[] offsetsOf(OffsetSet set) {
        return LongStream.iterate(set.next(0), offset -> offset != OffsetSet.NONE, offset -> set.next(offset + 1))
                .toArray();
    }
}
