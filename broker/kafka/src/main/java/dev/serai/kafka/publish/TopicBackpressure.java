package dev.serai.kafka.publish;

import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.concurrent.Backpressure;
import dev.serai.broker.internal.memory.MemoryAccount;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.broker.internal.memory.Reservation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Makes the publishers of one topic wait while Kafka has yet to confirm too much of it. All topics share the producers'
 * buffers and the node's {@link Backpressure}, so one that Kafka is slow to take must leave room in both.
 */
final class TopicBackpressure {

    /** What the producer keeps for a record besides its bytes. */
    private static final int RECORD_OVERHEAD_BYTES = 256;

    private final MemoryAccount account;
    private final long minBytesPerCall;
    private final Duration timeout;

    TopicBackpressure(MemoryBudget budget, long maxBytes, Duration timeout) {
        account = budget.newAccount(MemoryUse.PUBLISHING, maxBytes);
        minBytesPerCall = maxBytes / (Backpressure.MAX_UNANSWERED_CALLS / 2);
        this.timeout = timeout;
    }

    /** Waits until there is memory to send these messages. The caller closes the result once Kafka has answered. */
    Reservation admit(List<PubsubMessage> messages) {
        long bytes = Math.max(minBytesPerCall, weightOf(messages));
        Reservation memory = account.newReservation();
        try {
            if (!memory.tryGrow(bytes)) {
                memory.grow(bytes).get(timeout.toNanos(), TimeUnit.NANOSECONDS);
            }
            return memory;
        } catch (InterruptedException e) {
            memory.close();
            Thread.currentThread().interrupt();
            throw new BrokerException(Code.CANCELLED, "Interrupted while waiting to publish; nothing was sent.", e);
        } catch (TimeoutException | ExecutionException e) {
            memory.close();
            throw new BrokerException(
                    Code.UNAVAILABLE, "Kafka has not confirmed earlier publishes in time; nothing was sent.", e);
        }
    }

    /** The messages are encoded one at a time, and each is then copied into the producer's buffer. */
    private static long weightOf(List<PubsubMessage> messages) {
        long buffered = 0;
        int largest = 0;
        for (PubsubMessage message : messages) {
            buffered += message.getSerializedSize() + RECORD_OVERHEAD_BYTES;
            largest = Math.max(largest, message.getSerializedSize());
        }
        return buffered + largest;
    }
}
