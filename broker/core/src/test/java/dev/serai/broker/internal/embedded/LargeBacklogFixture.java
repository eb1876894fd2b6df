package dev.serai.broker.internal.embedded;

import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Backlogs that take many rounds to read, and a count of what the rounds read. */
abstract class LargeBacklogFixture extends PullFixture {

    static final int MESSAGE_BYTES = 2_000;

    /** The quota, and the chunk that passes it. */
    static final long ROUND_BYTES = ReadQuota.BYTES + (256 << 10);

    final AtomicLong bytesRead = new AtomicLong();

    /** The most bytes of chunks that were read between the call of a publish to another topic and its fsync. */
    final AtomicLong mostBytesReadDuringPublish = new AtomicLong();

    /** Publishes numbered messages to {@code orders}, of which the even ones have the attribute {@code even}. */
    void publishMany(int count) {
        publish(IntStream.range(0, count)
                .mapToObj(number ->
                        message(number + " ".repeat(MESSAGE_BYTES)).putAttributes(number % 2 == 0 ? "even" : "odd", ""))
                .toArray(PubsubMessage.Builder[]::new));
    }

    static int numberOf(PubsubMessage message) {
        return Integer.parseInt(message.getData().toStringUtf8().trim());
    }

    /** From now on, each read of a chunk is followed by a publish to another topic. */
    void publishElsewhereDuringReads() {
        createTopic("quiet");
        AtomicLong sinceSync = new AtomicLong();
        disk.beforeSync = () -> sinceSync.set(0);
        disk.onChunkRead = chunk -> {
            bytesRead.addAndGet(chunk.length);
            mostBytesReadDuringPublish.accumulateAndGet(sinceSync.addAndGet(chunk.length), Math::max);
            var unused = broker.publish(topic("quiet"), List.of(message("ping").build()));
            return chunk;
        };
    }
}
