package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;

import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.Pulls;
import dev.serai.broker.internal.embedded.log.ReadQuota;
import java.util.ArrayList;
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

    /** Pulls all that a subscription has now, and leaves it on lease. */
    List<ReceivedMessage> leaseAll(String id) {
        Pulls.Stream stream = await(broker.pulls().open(subscription(id), Long.MAX_VALUE, Long.MAX_VALUE));
        List<ReceivedMessage> all = new ArrayList<>();
        while (all.addAll(await(stream.next(1_000, Long.MAX_VALUE, DEADLINE, false)))) {}
        return all;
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
