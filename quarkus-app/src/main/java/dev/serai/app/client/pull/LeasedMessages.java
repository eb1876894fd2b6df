package dev.serai.app.client.pull;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.ModifyAckDeadlineRequest;
import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.app.client.ServerClient;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Messages that were pulled, and not yet acked or nacked. Their leases are extended for as long as a write of the
 * output blocks.
 */
final class LeasedMessages implements AutoCloseable {

    /** Well within the shortest ack deadline, which is 10 seconds. */
    private static final Duration EXTENSION_INTERVAL = Duration.ofSeconds(2);

    /** It is short, because the messages of a killed command come back only after this time. */
    private static final int EXTENSION_SECONDS = 20;

    private final ServerClient client;
    private final String subscription;
    private final List<String> ackIds = new ArrayList<>();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(new ThreadFactoryBuilder()
            .setNameFormat("serai-leases")
            .setDaemon(true)
            .build());

    LeasedMessages(ServerClient client, String subscription) {
        this.client = client;
        this.subscription = subscription;
        var unused = timer.scheduleWithFixedDelay(
                this::extend, EXTENSION_INTERVAL.toMillis(), EXTENSION_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    synchronized void add(List<ReceivedMessage> messages) {
        messages.forEach(message -> ackIds.add(message.getAckId()));
    }

    synchronized void ack() {
        var unused = client.subscriber()
                .acknowledge(AcknowledgeRequest.newBuilder()
                        .setSubscription(subscription)
                        .addAllAckIds(ackIds)
                        .build());
        ackIds.clear();
    }

    synchronized void nack() {
        setDeadline(0);
        ackIds.clear();
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }

    private synchronized void extend() {
        try {
            if (!ackIds.isEmpty()) {
                setDeadline(EXTENSION_SECONDS);
            }
        } catch (StatusRuntimeException e) {
            // The next try may still be in time. If the failure lasts, the ack or the nack reports it.
        }
    }

    private void setDeadline(int seconds) {
        var unused = client.subscriber()
                .modifyAckDeadline(ModifyAckDeadlineRequest.newBuilder()
                        .setSubscription(subscription)
                        .addAllAckIds(ackIds)
                        .setAckDeadlineSeconds(seconds)
                        .build());
    }
}
