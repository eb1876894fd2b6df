package dev.serai.benchmarks.torture.load;

import com.google.common.base.Throwables;
import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/** Publishes to a broker, and records in a history what became of each message. */
public final class RecordingPublisher {

    private final Broker broker;
    private final History history;
    private final AtomicLong confirmed = new AtomicLong();
    private final AtomicLong refused = new AtomicLong();
    private final AtomicLong unexpectedFailures = new AtomicLong();

    /** Creates a publisher. */
    public RecordingPublisher(Broker broker, History history) {
        this.broker = broker;
        this.history = history;
    }

    /** Completes once the outcome is recorded, whatever it is. */
    public CompletableFuture<?> publish(List<PubsubMessage> batch) {
        announce(batch);
        return recordOutcome(batch, broker.publish(LoadSubscription.TOPIC, batch));
    }

    /** Records that a batch is about to be published, for a caller that does so in its own way. */
    public void announce(List<PubsubMessage> batch) {
        history.add(batch.stream().map(LoadMessages::publishing).toList());
    }

    /** Completes once the answer to an announced batch is recorded, whatever it is. */
    public CompletableFuture<?> recordOutcome(List<PubsubMessage> batch, CompletableFuture<?> answer) {
        return answer.handle((result, failure) -> {
            if (failure == null) {
                return record(batch, Event.Confirmed::new, confirmed);
            }
            Code code = Throwables.getCausalChain(failure).stream()
                    .filter(BrokerException.class::isInstance)
                    .map(cause -> ((BrokerException) cause).code())
                    .findFirst()
                    .orElse(Code.UNKNOWN);
            return switch (code) {
                case RESOURCE_EXHAUSTED -> record(batch, Event.Refused::new, refused);
                // It may or may not have been stored.
                case UNAVAILABLE -> 0;
                default -> unexpectedFailures.addAndGet(batch.size());
            };
        });
    }

    private long record(List<PubsubMessage> batch, Function<String, Event> outcome, AtomicLong count) {
        history.add(batch.stream().map(LoadMessages::nameOf).map(outcome).toList());
        return count.addAndGet(batch.size());
    }

    /** How many messages were confirmed. */
    public long confirmed() {
        return confirmed.get();
    }

    /** How many messages were refused because the broker had no room. */
    public long refused() {
        return refused.get();
    }

    /** How many messages failed in a way that the guarantees do not name. */
    public long unexpectedFailures() {
        return unexpectedFailures.get();
    }
}
