package dev.serai.routes.kinesis;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import software.amazon.kinesis.retrieval.kpl.Messages;

/** Also a target of {@code benchmarks/fuzz}. */
public class AggregatePropertiesTest {

    /** Any body under a correct digest is no aggregate, or holds what Amazon's own classes read in it. */
    public static void fuzzerTestOneInput(byte[] input) throws InvalidProtocolBufferException {
        isReadAsAmazonReadsIt(ByteString.copyFrom(input));
    }

    @Test
    void aDamagedBodyIsNoAggregateOrIsReadAsAmazonReadsIt() throws InvalidProtocolBufferException {
        ByteString sound = Messages.AggregatedRecord.newBuilder()
                .addPartitionKeyTable("a")
                .addPartitionKeyTable("鍵")
                .addExplicitHashKeyTable("12345")
                .addRecords(Aggregates.inner(0, "one").setExplicitHashKeyIndex(0))
                .addRecords(Aggregates.inner(1, "")
                        .addTags(Messages.Tag.newBuilder().setKey("k").setValue("v")))
                .build()
                .toByteString();
        Random random = new Random(1);
        int accepted = 0;
        for (int i = 0; i < 20_000; i++) {
            byte[] body = sound.toByteArray();
            for (int edits = random.nextInt(3); edits >= 0; edits--) {
                body[random.nextInt(body.length)] = (byte) random.nextInt(random.nextBoolean() ? 40 : 256);
            }
            accepted += isReadAsAmazonReadsIt(ByteString.copyFrom(body)) ? 1 : 0;
        }
        assertThat(accepted).isBetween(200, 19_000);
    }

    /** Tells whether it is an aggregate. */
    private static boolean isReadAsAmazonReadsIt(ByteString body) throws InvalidProtocolBufferException {
        Optional<Aggregate> ours = Aggregate.parse(Aggregates.seal(body));
        if (ours.isEmpty()) {
            return false;
        }
        Messages.AggregatedRecord theirs = Messages.AggregatedRecord.parseFrom(body);
        List<Aggregate.UserRecord> expected = theirs.getRecordsList().stream()
                .map(record -> new Aggregate.UserRecord(
                        theirs.getPartitionKeyTable((int) record.getPartitionKeyIndex()),
                        record.hasExplicitHashKeyIndex()
                                ? new BigInteger(theirs.getExplicitHashKeyTable((int) record.getExplicitHashKeyIndex()))
                                : null,
                        record.getData(),
                        record.getTagsList().stream()
                                .collect(Collectors.toMap(Messages.Tag::getKey, Messages.Tag::getValue))))
                .toList();
        assertThat(ours.get().records()).isEqualTo(expected);
        return true;
    }
}
