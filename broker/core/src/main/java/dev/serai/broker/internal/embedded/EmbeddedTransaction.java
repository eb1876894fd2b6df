package dev.serai.broker.internal.embedded;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.StateStore.Change;
import dev.serai.broker.Transaction;
import dev.serai.broker.internal.delivery.local.LocalLeases;
import dev.serai.broker.internal.embedded.loop.StateRecords;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.schema.TopicSchema;
import dev.serai.broker.internal.transaction.HeldWrites;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A transaction on the embedded engine, which knows nothing of it until it is committed as one {@link AtomicWrite}. */
final class EmbeddedTransaction implements Transaction {
    private final EngineClient client;
    private final HeldWrites<Consumer<AtomicWrite>> held;

    EmbeddedTransaction(EngineClient client, MemoryBudget budget) {
        this.client = client;
        held = new HeldWrites<>(budget);
    }

    @Override
    public void publish(String topic, List<PubsubMessage> messages) {
        client.checkOpen();
        List<PubsubMessage> copy = List.copyOf(messages);
        TopicSchema schema = client.schemaOf(topic);
        CheckedPublish checked = client.check(topic, copy);
        if (checked.checkedFor() == null) {
            // Only the engine can tell a topic that is missing from a store that is being reopened.
            BrokerException.await(client.read(engine -> engine.topic(topic)));
        }
        held.add(
                // A transaction may stay open for long, and the schema that counts is the one at its commit.
                write -> write.publish(schema.equals(client.schemaOf(topic)) ? checked : client.check(topic, copy)),
                HeldWrites.sizeOf(copy));
    }

    @Override
    public void ack(Delivery delivery) {
        String subscription = LocalLeases.subscriptionOf(delivery);
        held.add(write -> write.ack(subscription, delivery));
        // It could no longer commit, and the exchange that should close it may never end.
        LocalLeases.whenEnded(delivery, () -> held.drop(() -> AtomicWrite.leaseEnded(subscription, delivery)));
    }

    @Override
    public void write(List<Change> changes) {
        List<Change> copy = List.copyOf(changes);
        held.add(write -> write.write(copy), StateRecords.sizeOf(copy));
    }

    @Override
    public CompletableFuture<List<List<String>>> commit() {
        return held.commit(parts -> {
            AtomicWrite write = new AtomicWrite();
            parts.forEach(part -> part.accept(write));
            return client.commit(write);
        });
    }

    @Override
    public void close() {
        held.close();
    }
}
