package dev.serai.benchmarks.torture.workload;

import static dev.serai.broker.BrokerException.await;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PublishRequest;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.load.LoadMessages;
import dev.serai.benchmarks.torture.load.LoadSubscription;
import dev.serai.benchmarks.torture.load.RecordingConsumer;
import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.PublishAttributes;
import dev.serai.broker.StateStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Publishes the load with deduplication ids, and sends the last batch again after each kill. The messages that have no
 * key are delayed. One consumer nacks with retry delays, and keeps pausing and resuming its subscription.
 */
final class DelaysWorkload implements Workload {

    private static final LoadSubscription HELD_BACK = LoadSubscription.PLAIN;

    /** Most delays outlast a restart. */
    private static final int MAX_DELAY_MILLIS = 5_000;

    /** A retry delay runs on the broker's elapsed clock, which cannot be read at the same instant as the wall clock. */
    private static final int CLOCK_ERROR_MILLIS = 20;

    private final WorkloadContext context;
    private final Broker broker;
    private final boolean guarded;
    private final Path lastBatch;

    DelaysWorkload(WorkloadContext context, boolean guarded) throws IOException {
        this.context = context;
        this.guarded = guarded;
        broker = context.broker();
        lastBatch = context.folder().resolve("last-batch");
        if (Files.exists(lastBatch)) {
            send(PublishRequest.parseFrom(Files.readAllBytes(lastBatch)).getMessagesList());
        }
    }

    @Override
    public void publish(List<PubsubMessage> batch) {
        context.publisher().announce(batch);
        List<PubsubMessage> messages = batch.stream().map(this::withIdAndDelay).toList();
        try {
            Path draft = Files.write(
                    lastBatch.resolveSibling("next-batch"),
                    PublishRequest.newBuilder().addAllMessages(messages).build().toByteArray());
            Files.move(draft, lastBatch, ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        send(messages);
    }

    @Override
    public long onTheWay() {
        return await(broker.topicStatus(LoadSubscription.TOPIC)).scheduled();
    }

    /** The consumer's own thread pauses, so no delivery from before a pause is recorded after it. */
    @Override
    public void consume(RecordingConsumer consumer) throws InterruptedException {
        if (consumer.subscription() != HELD_BACK) {
            Workload.super.consume(consumer);
            return;
        }
        consumer.consume(Duration.ofMillis(20), this::nackWithDelay);
        if (context.oneIn(10)) {
            if (guarded) {
                await(broker.admin().pause(HELD_BACK.fullName()));
            }
            context.history().add(new Event.Paused(HELD_BACK.id()));
        } else if (context.oneIn(4)) {
            context.history().add(new Event.Resuming(HELD_BACK.id()));
            await(broker.admin().resume(HELD_BACK.fullName()));
        }
    }

    private void send(List<PubsubMessage> messages) {
        context.publisher()
                .recordOutcome(messages, broker.publish(LoadSubscription.TOPIC, messages))
                .join();
    }

    private PubsubMessage withIdAndDelay(PubsubMessage message) {
        String name = LoadMessages.nameOf(message);
        PubsubMessage.Builder marked = message.toBuilder().putAttributes(PublishAttributes.DEDUPLICATION_ID, name);
        if (message.getOrderingKey().isEmpty()) {
            long due = broker.clock().wallMillis() + context.random().nextInt(MAX_DELAY_MILLIS);
            context.history().add(new Event.Scheduling(name, due));
            marked.putAttributes(
                    PublishAttributes.DELIVER_AT, Instant.ofEpochMilli(due).toString());
        }
        return guarded ? marked.build() : message;
    }

    private void nackWithDelay(Delivery delivery) {
        String name = LoadMessages.nameOf(delivery.message());
        int delay = context.random().nextInt(MAX_DELAY_MILLIS);
        long due = broker.clock().wallMillis() + delay - CLOCK_ERROR_MILLIS;
        if (delivery.nack("The load delays this message.", Duration.ofMillis(guarded ? delay : 0))) {
            // A nack has no answer, but it is durable once a later write is.
            await(broker.state().write(List.of(new StateStore.Change("last-nack", ByteString.copyFromUtf8(name)))));
            context.history().add(new Event.RetryDelayed(HELD_BACK.id(), name, due));
        }
    }
}
