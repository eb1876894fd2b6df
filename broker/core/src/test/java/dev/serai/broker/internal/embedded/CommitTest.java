package dev.serai.broker.internal.embedded;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.broker.internal.embedded.loop.DiskReserve;
import dev.serai.broker.internal.memory.Backpressure;
import dev.serai.broker.internal.rules.MessageRules;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CommitTest extends BrokerFixture {

    @BeforeEach
    void createBilling() {
        create(named("billing"));
    }

    @Test
    void aPublishThatReturnedSurvivesALossOfPower() {
        publish("one");

        cutPower();

        pullOnly(subscribe("billing"), "one");
    }

    @Test
    void nobodyHearsOfAMessageBeforeItIsSynced() throws InterruptedException {
        Subscriber subscriber = subscribe("billing");
        CountDownLatch fsync = holdNextSync();
        CompletableFuture<List<String>> published = publishAsync("one");
        Awaitility.await().until(() -> fsync.getCount() == 1);

        assertThat(published).isNotDone();
        assertThat(subscriber.receive(1, Duration.ZERO)).isEmpty();
        fsync.countDown();

        pullOnly(subscriber, "one");
    }

    @Test
    void publishesThatArriveDuringAnFsyncShareTheNext() {
        disk.syncs.set(0);
        CountDownLatch fsync = holdNextSync();
        List<CompletableFuture<List<String>>> published = new ArrayList<>(List.of(publishAsync("first")));
        Awaitility.await().until(() -> fsync.getCount() == 1);

        Stream.of(numbered(500)).forEach(text -> published.add(publishAsync(text)));
        fsync.countDown();

        assertThat(published.stream().map(BrokerException::await)).doesNotHaveDuplicates();
        assertThat(disk.syncs).hasValue(2);
        assertThat(texts(pull(subscribe("billing")))).endsWith(numbered(500));
    }

    @Test
    void leasesAndAcksForceNoFsyncButGetOneWithinASecond() {
        publish("one");
        disk.syncs.set(0);
        pullOnly(subscribe("billing"), "one").ack();
        settle();
        assertThat(disk.syncs).hasValue(0);

        advance(ofSeconds(1));
        cutPower();

        assertThat(status("billing").backlogMessages()).isZero();
    }

    @Test
    void aPublisherWaitsWhileTooMuchIsUnwritten() {
        CountDownLatch fsync = holdNextSync();
        List<CompletableFuture<List<String>>> published = new ArrayList<>();
        Thread publisher = new Thread(() -> {
            for (int i = 0; i < 5; i++) {
                published.add(publishAsync("x".repeat(MessageRules.MAX_DATA_BYTES)));
            }
        });
        publisher.start();

        Awaitility.await().until(() -> publisher.getState() == Thread.State.TIMED_WAITING);
        assertThat(published).hasSize(Backpressure.MAX_UNWRITTEN_BYTES / MessageRules.MAX_DATA_BYTES);
        fsync.countDown();

        Uninterruptibles.joinUninterruptibly(publisher);
        assertThat(status("billing").backlogMessages()).isEqualTo(5);
    }

    @Test
    void callbacksThatAllBlockHoldUpNeitherEachOtherNorTheCommits() {
        CountDownLatch fsync = holdNextSync();
        CountDownLatch allInside = new CountDownLatch(100);
        List<CompletableFuture<List<String>>> nested = Stream.of(numbered(100))
                .map(text -> publishAsync(text).thenApply(ids -> {
                    allInside.countDown();
                    Uninterruptibles.awaitUninterruptibly(allInside);
                    return publish("nested");
                }))
                .toList();
        fsync.countDown();

        nested.forEach(BrokerException::await);

        assertThat(status("billing").backlogMessages()).isEqualTo(200);
    }

    @Test
    void belowTheDiskReservePublishesAreRefusedWhileConsumersGoOn() {
        create(named("strict").setDeadLetterPolicy(deadLettersToTriage()));
        publish("one");
        disk.freeBytes = DiskReserve.RESERVE_BYTES - 1;
        advance(ofSeconds(1));

        assertThat(refusal(Code.RESOURCE_EXHAUSTED, publishAsync("two"))).contains("256 MiB");
        assertThat(broker.health().state()).isEqualTo(BrokerHealth.State.REFUSING_PUBLISHES);
        pullOnly(subscribe("billing"), "one").ack();
        pullOnly(subscribe("strict"), "one").deadLetter("no");
        pullOnly(subscribe("triage"), "one");
        assertThat(topicStatus("orders").storedBytes()).isZero();

        disk.freeBytes = DiskReserve.RESERVE_BYTES;
        assertThat(publish("three")).hasSize(1);
        assertThat(broker.health().state()).isEqualTo(BrokerHealth.State.UP);
    }

    @Test
    void afterAFailedFsyncTheStoreIsReopenedAndSubscribersCarryOn() {
        publish("kept");
        Subscriber subscriber = subscribe("billing");
        Delivery stale = pullOnly(subscriber, "kept");

        disk.failNextSync();
        assertThat(refusal(Code.UNAVAILABLE, publishAsync("unconfirmed"))).contains("fsync failed");
        publish("later");

        assertThat(disk.opens).hasValue(2);
        assertThat(stale.ack()).isFalse();
        assertThat(pull(subscriber))
                .extracting(delivery -> text(delivery) + "#" + delivery.attempt())
                .containsExactly("kept#1", "later#1");
        assertThat(subscriber.unsettled()).isEqualTo(2);
    }

    @Test
    void whileTheStoreWillNotOpenCallsFailAtOnceAndItIsTriedEverySecond() {
        disk.refusesToOpen = true;
        disk.failNextSync();
        refusal(Code.UNAVAILABLE, publishAsync("one"));

        assertThat(refusal(Code.UNAVAILABLE, publishAsync("two"))).contains("the disk is gone");
        assertThat(broker.health().state()).isEqualTo(BrokerHealth.State.DOWN);
        assertThat(disk.opens).hasValue(2);
        // A quarantine is its bridge's to list, so that call does not go by way of the engine.
        refusal(Code.NOT_FOUND, broker.admin().quarantine("nowhere", "", 1));

        disk.refusesToOpen = false;
        clock.advance(ofSeconds(1));
        Awaitility.await().until(() -> broker.health().state() == BrokerHealth.State.UP);
        assertThat(publish("three")).hasSize(1);
    }

    private CompletableFuture<List<String>> publishAsync(String text) {
        return broker.publish(topic("orders"), List.of(message(text).build()));
    }

    /** The latch counts down once as the fsync begins; the fsync ends when the test counts it down too. */
    private CountDownLatch holdNextSync() {
        CountDownLatch fsync = new CountDownLatch(2);
        disk.beforeSync = () -> {
            fsync.countDown();
            Uninterruptibles.awaitUninterruptibly(fsync);
        };
        return fsync;
    }
}
