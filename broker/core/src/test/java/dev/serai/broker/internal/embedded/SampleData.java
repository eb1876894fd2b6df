package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.CreateSnapshotRequest;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Schema;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.PublishAttributes;
import dev.serai.broker.StateStore;
import dev.serai.broker.Subscriber;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.embedded.store.DataDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Writes a data directory that has every kind of record. When the format changes, run this with the new sample's
 * directory as its argument, and leave the earlier samples as they are.
 */
final class SampleData extends PullFixture {

    static final String AVRO = "{\"type\":\"string\"}";

    private final Path directory;

    private SampleData(Path directory) {
        this.directory = directory;
    }

    public static void main(String[] args) throws IOException {
        Path directory = Path.of(args[0]);
        new SampleData(directory).write();
        // RocksDB needs none of these, and they describe the machine.
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.toList()) {
                if (file.getFileName().toString().matches("\\.gitignore|serai\\.lock|LOCK|LOG.*|OPTIONS.*")) {
                    Files.delete(file);
                }
            }
        }
    }

    @Override
    Broker open() {
        return Brokers.open("file:" + directory, clock);
    }

    private void write() {
        startBroker();
        create(named("billing").setEnableExactlyOnceDelivery(true));
        create(named("japan").setFilter("attributes.country = \"JP\""));
        create(named("shipping").setDeadLetterPolicy(deadLettersToTriage()).setRetryPolicy(backoffSeconds(60, 60)));
        await(broker.schemas()
                .create(Schema.newBuilder()
                        .setName("projects/shop/schemas/text")
                        .setType(Schema.Type.AVRO)
                        .setDefinition(AVRO)
                        .build()));
        publish("failed", "acked", "dead", "in flight");
        await(broker.snapshots()
                .create(CreateSnapshotRequest.newBuilder()
                        .setName("projects/shop/snapshots/early")
                        .setSubscription(subscription("shipping"))
                        .build()));
        // This moves what there is into table files. The rest stays in the write-ahead log.
        restart();
        Subscriber shipping = subscribe("shipping");
        List<Delivery> deliveries = pull(shipping);
        shipping.pause();
        deliveries.get(0).nack("Boom");
        await(deliveries.get(1).claim("processed", ofDays(1)));
        deliveries.get(1).ack();
        deliveries.get(2).deadLetter("Hopeless");
        next(stream(1), "failed");
        publish(message("tokyo").putAttributes("country", "JP").setOrderingKey("key"));
        await(broker.state().write(List.of(new StateStore.Change("checkpoint", ByteString.copyFromUtf8("42")))));
        if (DataDirectory.FORMAT >= 2) {
            await(broker.admin().redrive(Redrive.all(subscription("shipping"))));
        }
        scheduleReminders();
        delayARetry();
        stopBroker();
    }

    /** One that has come due and one that waits, for a subscription that is paused. */
    private void scheduleReminders() {
        createTopic("reminders");
        create(named("mail").setTopic(topic("reminders")));
        await(broker.publish(topic("reminders"), List.of(reminder("due", MOMENT), reminder("waiting", ofDays(2)))));
        advance(MOMENT);
        await(broker.admin().pause(subscription("mail")));
    }

    /** Its delay is longer than the subscription's backoff, to which a wait is cut if no delay is stored with it. */
    private void delayARetry() {
        createTopic("calls");
        create(named("phone").setTopic(topic("calls")).setRetryPolicy(backoffSeconds(60, 60)));
        await(broker.publish(topic("calls"), List.of(message("call").build())));
        pullOnly(subscribe("phone"), "call").nack("Busy", ofHours(12));
    }

    static PubsubMessage reminder(String text, Duration delay) {
        return message(text)
                .putAttributes(PublishAttributes.DELIVER_AT, START.plus(delay).toString())
                .putAttributes(PublishAttributes.DEDUPLICATION_ID, text)
                .build();
    }
}
