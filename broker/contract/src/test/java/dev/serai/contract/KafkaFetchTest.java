package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.Subscriber;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The few consumers that fetch for all of a node's subscriptions. */
class KafkaFetchTest extends KafkaFixture {

    @Test
    void aMessageAfterARestReachesEverySubscriptionAndSoDoesTheNext() {
        List<Subscriber> both = List.of(consume(named("billing")), consume(named("shipping")));
        publishKeyed("A1");
        both.forEach(subscriber -> only(subscriber, "A1"));
        // Long enough for the partitions to be left to the consumer for quiet ones.
        assertThat(receive(both.get(0), 1, ofSeconds(3))).isEmpty();

        for (String text : List.of("A2", "A3", "A4")) {
            publishKeyed(text);
            both.forEach(subscriber -> only(subscriber, text));
        }
    }

    @Test
    void subscriptionsAtDifferentOffsetsOfOnePartitionTakeTurns() {
        Subscriber ahead = consume(named("ahead"));
        create(named("behind"));
        publish(IntStream.range(0, 40)
                .mapToObj(n ->
                        message(n + " ".repeat(100_000)).setOrderingKey("A").build())
                .toList());
        take(ahead, 40);

        Subscriber behind = subscribe("behind");
        publishKeyed("A-last");

        only(ahead, "A-last");
        assertThat(texts(take(behind, 41))).doesNotHaveDuplicates().endsWith("A-last");
    }

    @Test
    void recordsThatDecompressToMoreThanAPollMayCopyAllArriveInOrder() {
        create(named("billing"));
        Broker compressing = node("", "compression.type=gzip");
        await(compressing.publish(
                topic("orders"),
                IntStream.range(0, 8).mapToObj(KafkaFetchTest::blank).toList()));
        await(compressing.publish(
                topic("orders"),
                IntStream.range(8, 16).mapToObj(KafkaFetchTest::blank).toList()));

        assertThat(take(subscribe("billing"), 16))
                .extracting(delivery -> text(delivery).strip())
                .isEqualTo(IntStream.range(0, 16).mapToObj(Integer::toString).toList());
    }

    private static PubsubMessage blank(int number) {
        return message(number + " ".repeat(1_000_000)).setOrderingKey("A").build();
    }
}
