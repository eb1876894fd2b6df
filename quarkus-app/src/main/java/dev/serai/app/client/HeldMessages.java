package dev.serai.app.client;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.pubsub.v1.AcknowledgeRequest;
import com.google.pubsub.v1.ModifyAckDeadlineRequest;
import com.google.pubsub.v1.ReceivedMessage;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Pulled messages, whose leases are extended until they are settled, however long a write of the output blocks. */
final class HeldMessages implements AutoCloseable {

    /** Well within the shortest ack deadline, which is 10 seconds. */
    private static final Duration PERIOD = Duration.ofSeconds(2);

    /** Short, since it is how long the messages of a command that was killed stay away. */
    private static final int EXTENSION_SECONDS = 20;

    private final Client client;
    private final String subscription;
    private final List<String> ackIds = new ArrayList<>();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(new ThreadFactoryBuilder()
            .setNameFormat("serai-leases")
            .setDaemon(true)
            .build());

    HeldMessages(Client client, String subscription) {
        this.client = client;
        this.subscription = subscription;
        var unused =
                timer.scheduleWithFixedDelay(this::extend, PERIOD.toMillis(), PERIOD.toMillis(), TimeUnit.MILLISECONDS);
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

    synchronized void handBack() {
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
            // The next try may be in time. If the trouble lasts, the call that settles the messages reports it.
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
