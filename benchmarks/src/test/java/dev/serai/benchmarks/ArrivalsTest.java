package dev.serai.benchmarks;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class ArrivalsTest {

    private final Arrivals arrivals = new Arrivals(Payloads.SIZE, Duration.ZERO);

    @Test
    void acceptsAllThatIsDueInAnyOrder() {
        arrive(4, 0, 2);
        assertThatNoException().isThrownBy(() -> arrivals.await(5, number -> number % 2 == 0));
    }

    @Test
    void findsALoss() {
        arrive(0, 2);
        assertThatThrownBy(() -> arrivals.await(3)).hasMessageContaining("1 is missing");
    }

    @Test
    void findsADuplicateThatMakesUpTheCount() {
        arrive(0, 1, 1);
        assertThatThrownBy(() -> arrivals.await(3)).hasMessageContaining("1 arrived twice");
    }

    @Test
    void findsWhatAFilterShouldHaveStopped() {
        arrive(0, 1);
        assertThatThrownBy(() -> arrivals.await(2, number -> number == 0)).hasMessageContaining("1 was not due");
    }

    @Test
    void findsAKeyOutOfOrder() {
        arrivals.requireOrder(number -> number - 2);
        arrive(1, 2, 0);
        assertThatThrownBy(() -> arrivals.await(3)).hasMessageContaining("2 overtook message 0");
    }

    @Test
    void findsATruncatedBody() {
        arrivals.add(Arrays.copyOf(Payloads.numbered(0), 100));
        assertThatThrownBy(() -> arrivals.await(1)).hasMessageContaining("0 is damaged");
    }

    @Test
    void findsAChangeAtTheEndOfALongBody() {
        Arrivals large = new Arrivals(3_000_000, Duration.ZERO);
        large.add(Payloads.numbered(0, 3_000_000));
        assertThatNoException().isThrownBy(() -> large.await(1));

        byte[] body = Payloads.numbered(1, 3_000_000);
        body[body.length - 1]++;
        large.add(body);
        assertThatThrownBy(() -> large.await(2)).hasMessageContaining("1 is damaged");
    }

    private void arrive(int... numbers) {
        Arrays.stream(numbers).mapToObj(Payloads::numbered).forEach(arrivals::add);
    }
}
