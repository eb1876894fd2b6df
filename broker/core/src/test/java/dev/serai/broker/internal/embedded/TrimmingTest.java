package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.StateStore;
import dev.serai.broker.internal.embedded.store.Keys;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated // It asserts on the log, to which every broker in the JVM writes.
class TrimmingTest extends BrokerFixture {

    @BeforeEach
    void createBilling() {
        create(named("billing"));
    }

    @Test
    void storesAMessageOnceUntilEverySubscriptionHasAckedIt() {
        create(named("shipping"));
        publish("x".repeat(1_000));
        pull(subscribe("billing")).forEach(Delivery::ack);
        assertThat(topicStatus("orders").storedBytes()).isBetween(1_000L, 1_010L);

        pull(subscribe("shipping")).forEach(Delivery::ack);

        assertThat(topicStatus("orders").storedBytes()).isZero();
        assertThat(disk.count(Keys.CHUNK) + disk.count(Keys.CHUNK_HEADER)).isZero();
    }

    @Test
    void aStuckMessageKeepsOnlyItsOwnChunk() {
        publish(numbered(1_000));

        pull(subscribe("billing")).stream().skip(1).forEach(Delivery::ack);
        kill();

        assertThat(disk.count(Keys.CHUNK)).isEqualTo(1);
        pullOnly(subscribe("billing"), "0");
    }

    @Test
    void deletingASubscriptionFreesWhatOnlyItNeeded() {
        create(named("forgotten"));
        publish(numbered(1_000));
        pull(subscribe("billing")).forEach(Delivery::ack);
        publish("wanted");

        await(broker.deleteSubscription(subscription("forgotten")));

        Awaitility.await().until(() -> disk.count(Keys.CHUNK) == 1);
        pullOnly(subscribe("billing"), "wanted");
    }

    @Test
    void finishesTrimmingAfterACrash() {
        publish(numbered(1_000));
        await(broker.deleteSubscription(subscription("billing")));

        cutPower();

        Awaitility.await().until(() -> disk.count(Keys.CHUNK) == 0);
        assertThat(topicStatus("orders").storedBytes()).isZero();
    }

    @Test
    void aDeletedTopicLeavesNothingOnceItsLastSubscriptionGoes() {
        publish("one", "two", "three");
        List<Delivery> deliveries = pull(subscribe("billing"));
        deliveries.get(0).nack("no");
        deliveries.get(2).ack();

        await(broker.deleteTopic(topic("orders")));
        await(broker.deleteSubscription(subscription("billing")));

        settle();
        assertThat(Keys.values()).filteredOn(table -> disk.count(table) > 0).containsExactly(Keys.NEXT_ID);
    }

    @Test
    void aLargeDeletedTopicGoesInSeveralWritesAndFinishesAfterACrash() {
        for (int i = 0; i < 4; i++) {
            publish(numbered(64_000));
        }
        await(broker.deleteTopic(topic("orders")));
        await(broker.deleteSubscription(subscription("billing")));
        Awaitility.await().until(() -> disk.count(Keys.TOPIC) == 0);

        FakeDisk halfway = disk.afterPowerLoss(0.5);
        assertThat(halfway.count(Keys.CHUNK)).isStrictlyBetween(0, 4_000);
        restartOn(old -> halfway);

        Awaitility.await().until(() -> disk.count(Keys.TOPIC) == 0);
        assertThat(Keys.values()).filteredOn(table -> disk.count(table) > 0).containsExactly(Keys.NEXT_ID);
    }

    @Test
    void aTopicThatIsDeletedInTheRoundOfAPublishLeavesNothing() {
        List<CompletableFuture<?>> sameRound = new CopyOnWriteArrayList<>();
        disk.beforeSync = () -> {
            disk.beforeSync = () -> {};
            sameRound.add(broker.publish(topic("orders"), List.of(message("one").build())));
            sameRound.add(broker.deleteSubscription(subscription("billing")));
            sameRound.add(broker.deleteTopic(topic("orders")));
        };
        await(broker.state().write(List.of(new StateStore.Change("absent", null))));
        sameRound.forEach(BrokerException::await);

        settle();
        assertThat(Keys.values()).filteredOn(table -> disk.count(table) > 0).containsExactly(Keys.NEXT_ID);
    }

    @Test
    void aShortLivedSubscriptionCostsNoReadOfOlderChunks() {
        Stream.of(numbered(100)).forEach(this::publish);
        pull(subscribe("billing")).get(99).ack();
        settle();
        disk.reads.set(0);

        create(named("temporary"));
        await(broker.deleteSubscription(subscription("temporary")));

        settle();
        assertThat(disk.reads).hasValue(0);
    }

    @Test
    void aMessageThatNobodyReceivesIsCountedAndLoggedButNotStored() {
        await(broker.deleteSubscription(subscription("billing")));
        publish("one", "two");
        create(named("picky").setFilter("attributes:urgent"));
        publish("three");

        assertThat(topicStatus("orders").unreceived()).isEqualTo(3);
        assertThat(disk.count(Keys.CHUNK)).isZero();
        assertThat(logged)
                .filteredOn(line -> line.contains("the topic has no subscription"))
                .hasSize(1);
    }
}
