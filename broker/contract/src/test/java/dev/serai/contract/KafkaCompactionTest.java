package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.SeekRequest;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.StateStore;
import dev.serai.broker.StateStore.Change;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.PeekedMessage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Kafka's own cleaner compacts the topology, the progress and the state under nodes that start, lag or are away. */
class KafkaCompactionTest extends KafkaFixture {

    @Test
    void aNewNodeHasTheSameTopologyProgressCommandsAndState() throws Exception {
        create(named("billing").setRetryPolicy(backoff(5, 5)));
        create(named("gone"));
        await(broker.deleteSubscription(subscription("gone")));
        await(broker.state().write(List.of(put("kept", "old"), put("deleted", "old"))));
        await(broker.state().write(List.of(put("kept", "new"), new Change("deleted", null))));
        publishKeyed("Apoison", "Aacked", "Aordered", "Backed", "Cacked");
        try (Broker first = node()) {
            take(subscribeAt(first), 5).forEach(delivery -> {
                if (text(delivery).endsWith("acked")) {
                    delivery.ack();
                } else if (text(delivery).endsWith("poison")) {
                    delivery.nack("no stock");
                } else {
                    delivery.release();
                }
            });
        }
        String id;
        try (Broker second = node()) {
            id = pull(await(second.pulls().open(BILLING, 1, 1 << 20)), true)
                    .get(0)
                    .getAckId();
        }
        // With no owner, this ack waits in the progress topic.
        await(broker.pulls().acknowledge(BILLING, List.of(id)));
        List<Subscription> subscriptions = await(broker.listSubscriptions("shop"));

        compactAll();

        Broker fresh = node();
        assertThat(await(fresh.listSubscriptions("shop"))).isEqualTo(subscriptions);
        assertThat(await(fresh.state().list("", "", 10)))
                .containsExactly(new StateStore.Entry("kept", ByteString.copyFromUtf8("new")));
        try (CompactedTopic progressTopic = compactedTopic("ledger")) {
            assertThat(progressTopic.startingWith("order/")).hasSize(1);
        }
        assertThat(await(fresh.admin().peek(BILLING, 10)))
                .extracting(PeekedMessage::lastError)
                .containsExactly("no stock");
        advance(ofSeconds(20));
        assertThat(only(subscribeAt(fresh), "Apoison").attempt()).isEqualTo(2);
    }

    @Test
    @ResourceLock(SharedKafka.PROXY)
    void aNodeThatWasAwayWhileDeletionsWereForgottenBringsNothingBack() throws Exception {
        create(named("billing").setMessageRetentionDuration(Durations.fromDays(30)));
        create(named("gone"));
        await(broker.state().write(List.of(put("deleted", ""))));
        publishKeyed("A1", "A2", "A3");
        Broker away = proxiedNode("");
        Subscriber subscriber = subscribeAt(away);
        take(subscriber, 3);
        assertThat(await(away.state().get("deleted"))).isPresent();

        SharedKafka.proxy().cut();
        try (Broker successor = node()) {
            take(subscribeAt(successor), 3).stream()
                    .filter(delivery -> !text(delivery).equals("A2"))
                    .forEach(Delivery::ack);
        }
        await(broker.deleteSubscription(subscription("gone")));
        await(broker.state().write(List.of(new Change("deleted", null))));
        compactAll();
        clock.jump(ofDays(8));
        SharedKafka.proxy().restoreWithLosses();

        assertThat(await(away.listSubscriptions("shop")))
                .extracting(Subscription::getName)
                .containsExactly(BILLING);
        assertThat(await(away.state().get("deleted"))).isEmpty();
        assertThat(texts(take(subscriber, 1))).containsExactly("A2");
        assertThat(statusAt(away).backlogMessages()).isOne();
    }

    @Test
    void aNewOwnerDoesNotStartFromProgressThatWasCompactedUnderIt() throws Exception {
        create(named("billing"));
        publishKeyed("Aacked");
        CompletableFuture<Boolean> compacted = new CompletableFuture<>();
        CompletableFuture<Boolean> grace = new CompletableFuture<>();
        try (CompactedTopic progressTopic = compactedTopic("ledger")) {
            // A reader that is held at the first record has asked for the second.
            progressTopic.appendFiller();
            progressTopic.appendFiller();
            try (Broker former = node()) {
                take(subscribeAt(former), 1).get(0).ack();
            }
            var progress = progressTopic.startingWith("progress/");
            long mark = progressTopic.appendFiller();
            hooks.onRead(record -> {
                if (record.topic().endsWith(".ledger")) {
                    compacted.join();
                    if (record.offset() > mark && CompactedTopic.key(record).startsWith("progress/")) {
                        // A node that took its claim for the end of the progress topic now has time to act on that.
                        grace.completeOnTimeout(false, 500, TimeUnit.MILLISECONDS)
                                .join();
                    }
                }
            });
            Subscriber subscriber = subscribeAt(node("", hooks.setting() + "\nmax.partition.fetch.bytes=1"));
            eventually(() -> progressTopic.startingWith("claim/").stream()
                            .filter(record -> record.offset() > mark)
                            .count()
                    == PARTITIONS);

            // The former owner's last writes arrive again, so the ones before the claims are removed.
            for (var record : progress) {
                progressTopic.append(CompactedTopic.key(record), record.value());
            }
            progressTopic.compact();
            compacted.complete(true);

            publishKeyed("Anew");
            only(subscriber, "Anew");
        }
    }

    @Test
    void aNodeThatHasNotHeardOfASeekDoesNotStartFromTheDeletedProgress() throws Exception {
        create(named("billing"));
        create(named("keeps-it-in-kafka"));
        publishKeyed("Aacked");
        try (Broker former = node()) {
            take(subscribeAt(former), 1).get(0).ack();
        }
        Subscriber subscriber = subscribeAt(node("", hooks.setting()));
        subscriber.pause();
        CompletableFuture<Boolean> heard = new CompletableFuture<>();
        hooks.onRead(record -> {
            if (record.topic().endsWith(".topology")) {
                heard.join();
            }
        });
        await(broker.seek(SeekRequest.newBuilder()
                .setSubscription(BILLING)
                .setTime(Timestamps.EPOCH)
                .build()));
        try (CompactedTopic progressTopic = compactedTopic("ledger")) {
            runRetentionUntil(() -> {
                Map<String, byte[]> latest = new HashMap<>();
                progressTopic
                        .startingWith("progress/")
                        .forEach(record -> latest.put(CompactedTopic.key(record), record.value()));
                return latest.values().stream().allMatch(Objects::isNull);
            });
        }

        subscriber.resume();
        assertThat(receive(subscriber, 1, ofSeconds(1))).isEmpty();
        heard.complete(true);
        publishKeyed("Anew");
        only(subscriber, "Anew");
    }

    @Test
    void aCommitThatOnlySeemedToFailIsRecognisedAfterARivalsWasCompactedOverIt() throws Exception {
        CompletableFuture<Boolean> committing = new CompletableFuture<>();
        CompletableFuture<Boolean> readerIsHeld = new CompletableFuture<>();
        CompletableFuture<Boolean> compacted = new CompletableFuture<>();
        hooks.onWrite(record -> {
            committing.complete(true);
            readerIsHeld.join();
        });
        hooks.onRead(record -> {
            if (committing.isDone() && record.topic().endsWith(".topology")) {
                compacted.join();
            }
        });
        Broker unsure = node("", hooks.setting() + "\nmax.partition.fetch.bytes=1\n" + LostCommitResponses.SETTING);
        CompletableFuture<Topic> created = unsure.createTopic(topicNamed("once").build());
        assertThat(committing).succeedsWithin(TIMEOUT);

        try (CompactedTopic topology = compactedTopic("topology")) {
            topology.appendFiller();
            topology.appendFiller();
            readerIsHeld.complete(true);
            eventually(() -> await(broker.listTopics("shop")).size() == 2);
            createTopic("rival");
            topology.compact();
        }
        compacted.complete(true);

        assertThat(created).succeedsWithin(TIMEOUT);
        assertThat(LostCommitResponses.happenedIn(namespace)).isTrue();
    }

    @Test
    void theReceiptsOfNodesThatAreLongGoneAreDeleted() throws Exception {
        try (CompactedTopic topology = compactedTopic("topology")) {
            topology.appendAged("receipt/gone", ofDays(2));
            topology.appendAged("receipt/recent", ofHours(3));

            createTopic("next");

            assertThat(topology.startingWith("receipt/"))
                    .filteredOn(record -> record.value() == null)
                    .extracting(CompactedTopic::key)
                    .containsExactly("receipt/gone");
        }
    }

    private void compactAll() throws Exception {
        for (String table : List.of("topology", "ledger", "state")) {
            try (CompactedTopic topic = compactedTopic(table)) {
                topic.compact();
            }
        }
    }
}
