package dev.serai.broker.internal.embedded;

import static dev.serai.broker.internal.delivery.state.OffsetSet.NONE;

import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.internal.delivery.state.Backlog;
import dev.serai.broker.internal.embedded.log.Chunk;
import java.util.ArrayList;
import java.util.List;

/** Reads the front of a backlog, and changes nothing. */
final class Peek {

    private static final long MAX_BYTES = 4 << 20;

    private Peek() {}

    static List<PeekedMessage> at(LiveSubscription subscription, int max) {
        subscription.checkAttached();
        Backlog backlog = subscription.backlog();
        List<PeekedMessage> messages = new ArrayList<>();
        long bytes = 0;
        for (long offset = backlog.next(0);
                offset != NONE && messages.size() < max;
                offset = backlog.next(offset + 1)) {
            Chunk chunk = subscription.topic().log().chunkAt(offset);
            bytes += chunk.sizeOf(offset);
            if (bytes > MAX_BYTES && !messages.isEmpty()) {
                break;
            }
            messages.add(new PeekedMessage(
                    chunk.copyOf(offset).decode(),
                    subscription.isInFlight(offset),
                    subscription.records().failures(offset),
                    subscription.records().lastError(offset)));
        }
        return messages;
    }
}
