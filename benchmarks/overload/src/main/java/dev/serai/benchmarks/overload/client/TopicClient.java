package dev.serai.benchmarks.overload.client;

import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.SubscriberGrpc;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;

/** Creates one topic and its subscriptions, and publishes numbered messages to it. */
public final class TopicClient {
    private static final int BATCH_BYTES = 1_000_000;
    private static final int BATCH_MESSAGES = 1000;
    private static final int BATCHES_AT_ONCE = 4;

    private final String name;
    private final Messages messages;
    private final Connection connection;
    private final Tally tally;

    TopicClient(String name, Messages messages, Connection connection, Tally tally) {
        this.name = name;
        this.messages = messages;
        this.connection = connection;
        this.tally = tally;
    }

    /** The topic's full name. */
    public String name() {
        return name;
    }

    public void create() throws InterruptedException {
        create(Topic.newBuilder());
    }

    public void create(Topic.Builder settings) throws InterruptedException {
        connection.call(
                PublisherGrpc.getCreateTopicMethod(), settings.setName(name).build());
    }

    /** Creates a subscription that must get every confirmed message. */
    public Receipts subscribe(String id) throws InterruptedException {
        return subscribe(id, Subscription.newBuilder());
    }

    /** The same, with settings. */
    public Receipts subscribe(String id, Subscription.Builder settings) throws InterruptedException {
        return expect(createSubscription(id, settings), number -> true);
    }

    /** Creates this many, whose ids are the prefix and an index. */
    public List<Receipts> subscribe(String prefix, int count) throws InterruptedException {
        List<Receipts> subscriptions = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            subscriptions.add(subscribe(prefix + "-" + i));
        }
        return subscriptions;
    }

    /** Creates a subscription whose filter passes one message in a hundred. */
    public Receipts subscribeToRare(String id) throws InterruptedException {
        return expect(
                createSubscription(id, Subscription.newBuilder().setFilter(Messages.RARE_FILTER)), messages::isRare);
    }

    /** Creates a subscription of which nothing is expected, and returns its full name. */
    public String createSubscription(String id, Subscription.Builder settings) throws InterruptedException {
        String subscription = Clients.PROJECT + "/subscriptions/" + id;
        connection.call(
                SubscriberGrpc.getCreateSubscriptionMethod(),
                settings.setName(subscription).setTopic(name).build());
        return subscription;
    }

    private Receipts expect(String subscription, IntPredicate isDue) {
        Receipts receipts = new Receipts(subscription, messages, isDue, tally);
        tally.add(receipts);
        return receipts;
    }

    /** Publishes this many messages as fast as the app takes them, in batches of up to 1 MB. */
    public void publish(int count) throws InterruptedException, ExecutionException {
        int batch = Math.max(
                1, Math.min(BATCH_MESSAGES, BATCH_BYTES / messages.body(0).size()));
        AtomicInteger left = new AtomicInteger(count);
        Parallel.run(BATCHES_AT_ONCE, thread -> {
            for (int due = left.getAndAdd(-batch); due > 0; due = left.getAndAdd(-batch)) {
                publish(connection, messages.next(Math.min(due, batch)));
            }
        });
    }

    /** Publishes one message on this connection. */
    public void publishOne(Connection through) throws InterruptedException {
        publish(through, messages.next(1));
    }

    /** Publishes one message through REST. */
    public void publishOne(RestClient through) throws InterruptedException {
        List<PubsubMessage> batch = messages.next(1);
        through.publish(name, batch.get(0));
        confirm(batch);
    }

    /** Makes the next messages, for a caller that needs their numbers before it publishes them. */
    public List<PubsubMessage> next(int count) {
        return messages.next(count);
    }

    /** Publishes what {@link #next} has made. */
    public void publish(Connection through, List<PubsubMessage> batch) throws InterruptedException {
        through.call(
                PublisherGrpc.getPublishMethod(),
                PublishRequest.newBuilder().setTopic(name).addAllMessages(batch).build());
        confirm(batch);
    }

    private void confirm(List<PubsubMessage> batch) {
        messages.confirm(batch);
        tally.countConfirmed(batch.size());
    }
}
