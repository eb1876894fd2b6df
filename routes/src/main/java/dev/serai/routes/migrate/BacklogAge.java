package dev.serai.routes.migrate;

import static dev.serai.broker.BrokerException.await;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Snapshot;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.internal.rules.Names;
import java.time.Duration;
import java.util.List;

/**
 * Tells how far back a subscription's backlog reaches, on a broker that has no figures. Silence proves nothing there,
 * but Pub/Sub has a snapshot expire seven days after its oldest unacked message was published.
 */
record BacklogAge(Site site, String subscription) {

    private static final long SNAPSHOT_LIFE_MILLIS = Duration.ofDays(7).toMillis();

    /** A time before which all that was published has been acked. With no backlog, it is the broker's present. */
    long ackedUntil() {
        try {
            // A backlog that is about as old as a snapshot's life is refused one.
            return Site.unless(Code.FAILED_PRECONDITION, BacklogCopy.snapshot(site, subscription))
                    .map(Snapshot::getExpireTime)
                    .map(expiry -> Math.max(0, Timestamps.toMillis(expiry) - SNAPSHOT_LIFE_MILLIS))
                    .orElse(0L);
        } finally {
            BacklogCopy.deleteSnapshot(site, subscription);
        }
    }

    /**
     * No message that has been published so far has a later time, even if the broker's clock is ahead of ours. That takes
     * a message in a topic of its own, which also shows whether this broker's snapshots keep the rule.
     */
    long now() throws InterruptedException {
        if (site.tellsBacklogs()) {
            return System.currentTimeMillis();
        }
        Broker broker = site.broker();
        String id = BacklogCopy.temporaryId(subscription + "/trial");
        String topic = Names.topic(Names.project(subscription), id);
        BacklogAge trial = new BacklogAge(site, Names.subscription(Names.project(subscription), id));
        trial.deleteWith(topic);
        try {
            await(broker.createTopic(Topic.newBuilder().setName(topic).build()));
            await(broker.createSubscription(Subscription.newBuilder()
                    .setName(trial.subscription())
                    .setTopic(topic)
                    .build()));
            await(broker.publish(
                    topic,
                    List.of(PubsubMessage.newBuilder()
                            .setData(ByteString.copyFromUtf8("trial"))
                            .build())));
            long published = trial.ackedUntil();
            long wait = site.probeInterval().toMillis();
            Thread.sleep(wait);
            if (trial.ackedUntil() - published > wait / 2) {
                throw Refusal.of("This broker tells no backlog, and its snapshots do not expire with their oldest"
                        + " message as Pub/Sub's do, so it is unverifiable whether it has delivered everything.");
            }
            return Math.max(System.currentTimeMillis(), published);
        } finally {
            trial.deleteWith(topic);
        }
    }

    private void deleteWith(String topic) {
        var unusedSubscription = Site.unless(Code.NOT_FOUND, site.broker().deleteSubscription(subscription));
        var unusedTopic = Site.unless(Code.NOT_FOUND, site.broker().deleteTopic(topic));
    }
}
