package dev.serai.broker.internal.delivery.pull;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Mutations;
import dev.serai.broker.internal.delivery.command.DeliveryId;
import dev.serai.broker.internal.delivery.command.PartitionId;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Also a target of {@code benchmarks/fuzz}. */
public class AckIdPropertiesTest {

    private final Random random = new Random(1);

    /** Only the very text that the broker issues is an ack id. */
    public static void fuzzerTestOneInput(byte[] input) {
        String text = new String(input, ISO_8859_1);
        AckId id = AckId.parse(text);
        if (id != null) {
            assertThat(id.text()).isEqualTo(text);
        }
    }

    @Test
    void anIdComesBackFromItsText() {
        for (int i = 0; i < 5_000; i++) {
            AckId id = anyId();
            assertThat(id.text()).matches("[\\w-]+");
            assertThat(AckId.parse(id.text())).isEqualTo(id);
        }
    }

    @Test
    void aMistypedIdIsNoIdOrAnother() {
        for (int i = 0; i < 20_000; i++) {
            fuzzerTestOneInput(Mutations.of(anyId().text().getBytes(ISO_8859_1), random));
        }
    }

    /** Clients and stores have these, so they must keep their meaning. */
    @Test
    void bothFormsStayAsTheyAre() {
        assertThat(AckId.parse("AQAAAAAAAAACAAAAAAAAAAMABAAAAAAABQ"))
                .isEqualTo(new AckId(new PartitionId(2, 4, 0), new DeliveryId(3, DeliveryId.NO_EPOCH, 5)));
        assertThat(AckId.parse("AAAAAAAAAAEAAAAAAAAAAgADAAAAAAAAAAQAAAAAAAAABQAAAAAAAAAG"))
                .isEqualTo(new AckId(new PartitionId(1, 2, 3), new DeliveryId(4, 5, 6)));
    }

    private AckId anyId() {
        long subscription = random.nextLong() >>> random.nextInt(64);
        long offset = random.nextLong() >>> 1;
        return random.nextBoolean()
                ? AckId.ofShortForm(subscription, offset, random.nextLong())
                : new AckId(
                        new PartitionId(subscription, random.nextLong(), random.nextInt(1_000)),
                        new DeliveryId(offset, random.nextLong() >>> 1, random.nextLong()));
    }
}
