package dev.serai.broker.internal.embedded;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Mutations;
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

    private AckId anyId() {
        return new AckId(random.nextLong() >>> random.nextInt(64), random.nextLong() >>> 1, random.nextLong());
    }
}
