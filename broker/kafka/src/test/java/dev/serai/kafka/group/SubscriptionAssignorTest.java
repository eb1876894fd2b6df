package dev.serai.kafka.group;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.serai.kafka.record.PartitionShares;
import dev.serai.kafka.record.PartitionShares.Share;
import java.util.HashMap;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SubscriptionAssignorTest {

    private static final int SUBSCRIPTIONS = 9;

    @Test
    void twoRebalancesShareEachSubscriptionEvenlyAndNeverPassAPartitionOnDirectly() {
        Random random = new Random(1);
        Map<String, PartitionShares> shares = Map.of();
        for (int step = 0; step < 300; step++) {
            Map<String, PartitionShares> joining = changed(shares, random);

            Map<String, PartitionShares> first = SubscriptionAssignor.share(joining);
            shares = SubscriptionAssignor.share(first);

            assertNoneIsTakenFromItsHolder(joining, first);
            assertNoneIsTakenFromItsHolder(first, shares);
            assertEven(shares);
            assertThat(SubscriptionAssignor.share(shares)).isEqualTo(shares);
        }
    }

    @Test
    void subscriptionsOfOnePartitionAreSpreadOverTheNodes() {
        PartitionShares none = new PartitionShares(Maps.toMap(List.of(1L, 2L, 3L, 4L), id -> new Share(1, Set.of())));

        assertThat(SubscriptionAssignor.share(Map.of("a", none, "b", none)).values())
                .extracting(shares -> shares.bySubscription().values().stream()
                        .filter(share -> !share.numbers().isEmpty())
                        .count())
                .containsExactly(2L, 2L);
    }

    @Test
    void aPartitionThatTwoNodesReportStaysWithOne() {
        PartitionShares both = new PartitionShares(Map.of(1L, new Share(2, Set.of(0))));

        assertEven(SubscriptionAssignor.share(Map.of("a", both, "b", both)));
    }

    /** Nodes and their subscriptions come and go. A subscription has as many partitions as its id says. */
    private static Map<String, PartitionShares> changed(Map<String, PartitionShares> before, Random random) {
        Map<String, PartitionShares> after = new HashMap<>();
        Stream.of("a", "b", "c", "d").filter(node -> random.nextInt(5) > 0).forEach(node -> {
            Map<Long, Share> had = before.containsKey(node) ? before.get(node).bySubscription() : Map.of();
            Map<Long, Share> has = new HashMap<>();
            LongStream.rangeClosed(1, SUBSCRIPTIONS)
                    .filter(id -> random.nextInt(4) > 0)
                    .forEach(id -> has.put(id, had.getOrDefault(id, new Share((int) id, Set.of()))));
            after.put(node, PartitionShares.decode(new PartitionShares(has).encode()));
        });
        return after;
    }

    private static void assertNoneIsTakenFromItsHolder(
            Map<String, PartitionShares> before, Map<String, PartitionShares> after) {
        after.forEach((node, shares) -> shares.bySubscription()
                .forEach((id, share) -> assertThat(sharesOf(id, Maps.filterKeys(before, other -> !other.equals(node))))
                        .flatExtracting(Share::numbers)
                        .noneMatch(share.numbers()::contains)));
    }

    private static void assertEven(Map<String, PartitionShares> nodes) {
        for (long id = 1; id <= SUBSCRIPTIONS; id++) {
            List<Share> shares = sharesOf(id, nodes);
            if (!shares.isEmpty()) {
                assertThat(shares.stream().flatMap(share -> share.numbers().stream()))
                        .containsExactlyInAnyOrderElementsOf(
                                IntStream.range(0, shares.get(0).partitions())
                                        .boxed()
                                        .toList());
                IntSummaryStatistics sizes = shares.stream()
                        .mapToInt(share -> share.numbers().size())
                        .summaryStatistics();
                assertThat(sizes.getMax() - sizes.getMin()).isLessThanOrEqualTo(1);
            }
        }
    }

    private static List<Share> sharesOf(long id, Map<String, PartitionShares> nodes) {
        return nodes.values().stream()
                .flatMap(shares -> Stream.ofNullable(shares.bySubscription().get(id)))
                .toList();
    }
}
