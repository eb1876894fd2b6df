package dev.serai.broker.internal.embedded.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.internal.embedded.store.MemoryStore;
import dev.serai.broker.internal.memory.MemoryBudget;
import org.junit.jupiter.api.Test;

class TopicLogTest {

    /** A seek to a time would skip a message that took an earlier one's time. */
    @Test
    void eachMessageOfARoundKeepsItsOwnTime() {
        TopicLog log = TopicLog.create(
                1, new MemoryStore(Long.MAX_VALUE), new ChunkCache(new MemoryBudget(1)), new ReadQuota());
        PubsubMessage message =
                PubsubMessage.newBuilder().setData(ByteString.copyFromUtf8("a")).build();

        log.append(message, Recipients.ALL, 1_000);
        log.append(message, Recipients.ALL, 1_001);

        assertThat(log.headerAt(0).publishMillis()).isEqualTo(1_000);
        assertThat(log.headerAt(1).publishMillis()).isEqualTo(1_001);
    }
}
