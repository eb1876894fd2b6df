package dev.serai.broker.spi;

import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionCommand;
import dev.serai.broker.internal.delivery.command.PartitionId;
import dev.serai.broker.internal.message.StoredMessage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a backend moves a message to its subscription's dead-letter topic. */
public interface DeadLetterSink {

    /**
     * A message that its subscription has given up on.
     *
     * @param size that of the encoded message, or {@link ProgressStore#UNKNOWN_SIZE}
     * @param message the copy that a consumer in this JVM had, if one did
     */
    record Request(
            PartitionId partition,
            DeliveryId delivery,
            int attempts,
            String reason,
            int size,
            @Nullable StoredMessage message) {

        /** The same request, for a sink that reads the message again when it needs it. */
        public Request withoutMessage() {
            return new Request(partition, delivery, attempts, reason, size, null);
        }

        /** The command that reports whether the dead letter was stored. */
        public PartitionCommand result(boolean stored) {
            return stored
                    ? PartitionCommand.of(PartitionCommand.Kind.DEAD_LETTER_STORED, List.of(delivery))
                    : new PartitionCommand(PartitionCommand.Kind.DEAD_LETTER_FAILED, List.of(delivery), 0, reason);
        }
    }

    /**
     * Publishes the dead letter, and then applies the request's {@linkplain Request#result result} to the partition. It
     * may do so before it returns, or later. The message stays on lease until then, so it cannot be lost.
     */
    void move(Request request);

    /** Whether to call {@link #move} now. If not, the message stays on an overdue lease, and so comes up in the next round. */
    default boolean hasRoom() {
        return true;
    }
}
