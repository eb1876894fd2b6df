package dev.serai.routes.kinesis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Range;
import com.google.protobuf.ByteString;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import software.amazon.kinesis.retrieval.AggregatorUtil;
import software.amazon.kinesis.retrieval.KinesisClientRecord;
import software.amazon.kinesis.retrieval.kpl.Messages;

class AggregateTest {

    @Test
    void yieldsWhatTheKclYieldsForAnyShard() {
        Random random = new Random(7);
        int kept = 0;
        for (int round = 0; round < 300; round++) {
            Messages.AggregatedRecord.Builder body = Messages.AggregatedRecord.newBuilder()
                    .addPartitionKeyTable("鍵" + round)
                    .addPartitionKeyTable("key" + round)
                    .addExplicitHashKeyTable(new BigInteger(128, random).toString());
            for (int i = random.nextInt(4); i >= 0; i--) {
                Messages.Record.Builder inner = Aggregates.inner(random.nextInt(2), "x".repeat(random.nextInt(200)));
                body.addRecords(random.nextBoolean() ? inner.setExplicitHashKeyIndex(0) : inner);
            }
            ByteString data = Aggregates.seal(body.build().toByteString());
            BigInteger first = new BigInteger(126, random);
            BigInteger last = first.add(BigInteger.ONE.shiftLeft(127));
            KinesisClientRecord packed = KinesisClientRecord.builder()
                    .data(ByteBuffer.wrap(data.toByteArray()))
                    .build();
            List<Aggregate.UserRecord> expected = new AggregatorUtil()
                    .deaggregate(List.of(packed), first, last).stream()
                            .map(record -> new Aggregate.UserRecord(
                                    record.partitionKey(),
                                    record.explicitHashKey() == null ? null : new BigInteger(record.explicitHashKey()),
                                    ByteString.copyFrom(record.data()),
                                    Map.of()))
                            .toList();

            Aggregate aggregate = Aggregate.parse(data).orElseThrow();
            boolean within = aggregate.records().stream()
                    .map(Aggregate.UserRecord::hashKey)
                    .allMatch(Range.closed(first, last));
            assertThat(within ? aggregate.records() : List.<Aggregate.UserRecord>of())
                    .isEqualTo(expected);
            kept += within ? 1 : 0;
        }
        assertThat(kept).isBetween(30, 270);
    }

    @ParameterizedTest
    @MethodSource
    void anythingUnsoundIsNotAnAggregate(ByteString data) {
        assertThat(Aggregate.parse(data)).isEmpty();
    }

    static Stream<ByteString> anythingUnsoundIsNotAnAggregate() {
        ByteString sound = Aggregates.pack("a=1");
        Messages.AggregatedRecord table =
                Messages.AggregatedRecord.newBuilder().addPartitionKeyTable("a").build();
        Stream<ByteString> badBodies = Stream.of(
                        table.toBuilder(),
                        table.toBuilder()
                                .addRecords(Aggregates.inner(0, "fine"))
                                .addRecords(Aggregates.inner(1, "no key")),
                        table.toBuilder().addRecords(Aggregates.inner(-1, "no key")),
                        table.toBuilder()
                                .addRecords(Aggregates.inner(0, "no hash key").setExplicitHashKeyIndex(0)),
                        table.toBuilder().addExplicitHashKeyTable("ten").addRecords(Aggregates.inner(0, "x")))
                .map(body -> Aggregates.seal(body.build().toByteString()));
        return Stream.concat(
                badBodies,
                Stream.of(
                        ByteString.EMPTY,
                        sound.substring(0, 4),
                        sound.substring(0, sound.size() - 16).concat(ByteString.copyFrom(new byte[16])),
                        Aggregates.seal(ByteString.fromHex("1aff"))));
    }
}
