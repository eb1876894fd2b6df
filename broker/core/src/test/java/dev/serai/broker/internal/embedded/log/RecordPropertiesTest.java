package dev.serai.broker.internal.embedded.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.BrokerException;
import dev.serai.broker.Mutations;
import dev.serai.broker.internal.embedded.store.Keys;
import dev.serai.broker.internal.embedded.store.StoreException;
import dev.serai.broker.internal.embedded.store.Varints;
import dev.serai.broker.internal.message.MessageIds;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** Also a target of {@code benchmarks/fuzz}. */
public class RecordPropertiesTest {

    private final Random random = new Random(1);

    /**
     * Whatever is stored as a chunk and its header is read, or reported as damage. The input is the chunk's last
     * offset, the header's size, the header and the chunk.
     */
    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length < 2) {
            return;
        }
        int chunkAt = Math.min(input.length, 2 + Byte.toUnsignedInt(input[1]));
        try {
            byte[] key = Keys.CHUNK_HEADER.of(1, Byte.toUnsignedInt(input[0]));
            ChunkHeader header = ChunkHeader.decode(key, Arrays.copyOfRange(input, 2, chunkAt));
            assertThat(ChunkHeader.decode(key, header.encode())).isEqualTo(header);
            Chunk chunk = new Chunk(1, header, Arrays.copyOfRange(input, chunkAt, input.length));
            for (long offset = header.first(); offset <= header.last(); offset++) {
                assertThat(chunk.orderingKeyOf(offset)).isNotPositive();
                assertThat(chunk.copyOf(offset).decode().getMessageId())
                        .isEqualTo(MessageIds.of(1, header.offsetInId(offset)));
            }
        } catch (StoreException | BrokerException damage) {
            assertThat(damage).hasMessageContaining("damaged");
        }
    }

    @Test
    void numbersComeBackFromTheirRecord() {
        for (int i = 0; i < 5_000; i++) {
            long[] numbers = random.longs(random.nextInt(12))
                    .map(number -> number >> random.nextInt(64))
                    .toArray();
            assertThat(Varints.decode(Varints.encode(numbers))).isEqualTo(numbers);
        }
    }

    @Test
    void messagesComeBackFromTheirChunkWhateverLiesBetweenThem() {
        for (int i = 0; i < 1_000; i++) {
            Map<Long, PubsubMessage> messages = anyMessages();
            Chunk written = chunkOf(messages);
            byte[] key = Keys.CHUNK_HEADER.of(1, written.header().last());

            Chunk read = new Chunk(1, ChunkHeader.decode(key, written.header().encode()), written.bytes());

            assertThat(read.header()).isEqualTo(written.header());
            messages.forEach((offset, message) -> {
                PubsubMessage decoded = read.copyOf(offset).decode();
                assertThat(decoded.toBuilder()
                                .clearMessageId()
                                .clearPublishTime()
                                .build())
                        .isEqualTo(message);
                assertThat(MessageIds.offsetOf(1, decoded.getMessageId())).isEqualTo(offset);
                assertThat(read.orderingKeyOf(offset) == 0)
                        .isEqualTo(message.getOrderingKey().isEmpty());
            });
        }
    }

    @Test
    void aDamagedRecordIsReadOrReportedAsDamage() {
        for (int i = 0; i < 10_000; i++) {
            Chunk chunk = chunkOf(anyMessages());
            byte[] header = chunk.header().encode();
            byte[] sizes = {(byte) chunk.header().last(), (byte) header.length};
            fuzzerTestOneInput(Mutations.of(Bytes.concat(sizes, header, chunk.bytes()), random));
        }
    }

    private Map<Long, PubsubMessage> anyMessages() {
        Map<Long, PubsubMessage> messages = new TreeMap<>();
        for (int i = random.nextInt(4); i >= 0; i--) {
            byte[] data = new byte[1 + random.nextInt(random.nextInt(10) == 0 ? 300 : 4)];
            random.nextBytes(data);
            messages.put(
                    random.nextLong(12),
                    PubsubMessage.newBuilder()
                            .setData(ByteString.copyFrom(data))
                            .setOrderingKey("鍵".repeat(random.nextInt(2)))
                            .putAllAttributes(random.nextBoolean() ? Map.of() : Map.of("a", "b"))
                            .build());
        }
        return messages;
    }

    private Chunk chunkOf(Map<Long, PubsubMessage> messages) {
        Recipients recipients = new Recipients(random.nextBoolean(), random.nextInt(3));
        ChunkBuilder builder =
                new ChunkBuilder(messages.keySet().iterator().next(), random.nextLong(1L << 42), recipients);
        messages.forEach(builder::add);
        return builder.build(1);
    }
}
