package dev.serai.testkit;

import static dev.serai.broker.BrokerException.await;

import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Delivery;
import dev.serai.broker.StateStore;
import dev.serai.broker.Transaction;
import dev.serai.testkit.ScheduledSubscriber.RecordedDelivery;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * A transaction whose publishes and acks are recorded once it has committed. Where chaos would lose an ack, it loses the
 * whole commit, as a crash does: the route runs again, but nothing is published twice.
 */
final class RecordedTransaction implements Transaction {
    private record Publish(String topic, List<PubsubMessage> messages) {}

    private final Transaction transaction;
    private final DeliveryScheduler scheduler;
    private final MessageRecorder recorder;

    // Guarded by this object's monitor.
    private final List<Publish> publishes = new ArrayList<>();
    private final List<RecordedDelivery> acks = new ArrayList<>();

    RecordedTransaction(Transaction transaction, DeliveryScheduler scheduler, MessageRecorder recorder) {
        this.transaction = transaction;
        this.scheduler = scheduler;
        this.recorder = recorder;
    }

    @Override
    public synchronized void publish(String topic, List<PubsubMessage> messages) {
        transaction.publish(topic, messages);
        publishes.add(new Publish(topic, List.copyOf(messages)));
    }

    @Override
    public synchronized void ack(Delivery delivery) {
        if (delivery instanceof RecordedDelivery recorded) {
            transaction.ack(recorded.original());
            acks.add(recorded);
        } else {
            transaction.ack(delivery);
        }
    }

    @Override
    public void write(List<StateStore.Change> changes) {
        transaction.write(changes);
    }

    /** It waits for the write under the scheduler's monitor, so that no test finds the routes idle before it is recorded. */
    @Override
    public synchronized CompletableFuture<List<List<String>>> commit() {
        synchronized (scheduler) {
            scheduler.wake();
            return BrokerException.attempt(() -> CompletableFuture.completedFuture(commitAndRecord()));
        }
    }

    @Override
    public void close() {
        transaction.close();
    }

    private List<List<String>> commitAndRecord() {
        // Only the first ack decides, or a large batch would almost never get through.
        if (!acks.isEmpty() && acks.get(0).isAckLost()) {
            transaction.close();
            acks.forEach(Delivery::release);
            throw new BrokerException(Code.ABORTED, "@Chaos has dropped this commit, as a crash would.");
        }
        List<List<String>> ids = await(transaction.commit());
        for (int i = 0; i < ids.size(); i++) {
            recorder.published(publishes.get(i).topic(), publishes.get(i).messages(), ids.get(i));
        }
        acks.forEach(RecordedDelivery::recordAck);
        return ids;
    }
}
