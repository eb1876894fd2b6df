package dev.serai.routes.bridge;

import static dev.serai.broker.BrokerException.await;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.collect.Lists;
import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.Broker;
import dev.serai.broker.Pulls;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A feed on the pull protocol, which gives a run of each ordering key. */
final class PulledFeed implements Feed {

    /** The most that Pub/Sub allows. A crash does not wait for it, since the embedded broker then forgets these leases. */
    private static final Duration LONE_LEASE = Duration.ofMinutes(10);

    /** On a cluster a lease outlives its node, and the others must wait for it. */
    private static final Duration SHARED_LEASE = Duration.ofSeconds(12);

    private final Pulls pulls;
    private final String subscription;
    private final Pulls.Stream stream;
    private final Duration lease;
    private final Map<Parcel, String> ackIds = new LinkedHashMap<>();
    private @Nullable CompletableFuture<List<ReceivedMessage>> asked;

    /** Those of the latest batch, for the thread that renews them while a send takes its time. */
    private volatile List<String> leased = List.of();

    private final StopSignal closed;

    PulledFeed(Destination destination, String subscription) {
        Broker broker = destination.broker();
        this.subscription = subscription;
        pulls = broker.pulls();
        stream = await(pulls.open(subscription, Long.MAX_VALUE, Long.MAX_VALUE));
        lease = broker.state().isShared() ? SHARED_LEASE : LONE_LEASE;
        closed = new StopSignal(destination.clock());
        destination.newThread("-leases", this::renewUntilClosed).start();
    }

    @Override
    public List<Parcel> held() {
        return List.copyOf(ackIds.keySet());
    }

    @Override
    public void leaseIfEmpty() throws InterruptedException {
        if (!ackIds.isEmpty()) {
            return;
        }
        if (asked == null) {
            leased = List.of();
            asked = stream.next(MAX_MESSAGES, MAX_BYTES, lease, true).thenApply(batch -> {
                leased = Lists.transform(batch, ReceivedMessage::getAckId);
                return batch;
            });
        }
        try {
            asked.get(IDLE_WAIT.toMillis(), MILLISECONDS);
        } catch (TimeoutException e) {
            return;
        } catch (ExecutionException e) {
            // Taking the answer throws the broker's own exception.
        }
        takeAnswer();
    }

    @Override
    public void ack(List<Parcel> parcels) {
        await(pulls.acknowledge(
                subscription,
                parcels.stream().map(ackIds::remove).filter(Objects::nonNull).toList()));
    }

    @Override
    public void close() {
        closed.raise();
        stream.close();
        takeAnswer();
        if (!ackIds.isEmpty()) {
            await(pulls.release(subscription, List.copyOf(ackIds.values())));
            ackIds.clear();
        }
    }

    private void takeAnswer() {
        CompletableFuture<List<ReceivedMessage>> answer = asked;
        asked = null;
        if (answer != null) {
            await(answer).forEach(received -> ackIds.put(new Parcel(received.getMessage()), received.getAckId()));
        }
    }

    /** Renews three times in each lease, so that after a failed renewal the next one is still in time. */
    private void renewUntilClosed() {
        try {
            while (closed.pause(lease.dividedBy(3))) {
                List<String> ids = leased;
                if (!ids.isEmpty()) {
                    var unused = pulls.modifyAckDeadline(subscription, ids, lease);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
