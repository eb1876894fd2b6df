package dev.serai.benchmarks;

import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class DeliveryCheckerTest {

    private final DeliveryChecker checker = new DeliveryChecker(Payloads.SIZE, Duration.ZERO);

    @Test
    void acceptsAllThatIsDueInAnyOrder() {
        deliver(4, 0, 2);
        assertThatNoException().isThrownBy(() -> checker.await(5, number -> number % 2 == 0));
    }

    @Test
    void findsALoss() {
        deliver(0, 2);
        assertThatThrownBy(() -> checker.await(3)).hasMessageContaining("1 is missing");
    }

    @Test
    void findsADuplicateThatMakesUpTheCount() {
        deliver(0, 1, 1);
        assertThatThrownBy(() -> checker.await(3)).hasMessageContaining("1 arrived twice");
    }

    @Test
    void findsWhatAFilterShouldHaveStopped() {
        deliver(0, 1);
        assertThatThrownBy(() -> checker.await(2, number -> number == 0)).hasMessageContaining("1 was not due");
    }

    @Test
    void findsAKeyOutOfOrder() {
        checker.requireOrder(number -> number - 2);
        deliver(1, 2, 0);
        assertThatThrownBy(() -> checker.await(3)).hasMessageContaining("2 overtook message 0");
    }

    @Test
    void findsATruncatedBody() {
        checker.add(Arrays.copyOf(Payloads.numbered(0), 100));
        assertThatThrownBy(() -> checker.await(1)).hasMessageContaining("0 is damaged");
    }

    @Test
    void findsAChangeAtTheEndOfALongBody() {
        DeliveryChecker large = new DeliveryChecker(3_000_000, Duration.ZERO);
        large.add(Payloads.numbered(0, 3_000_000));
        assertThatNoException().isThrownBy(() -> large.await(1));

        byte[] body = Payloads.numbered(1, 3_000_000);
        body[body.length - 1]++;
        large.add(body);
        assertThatThrownBy(() -> large.await(2)).hasMessageContaining("1 is damaged");
    }

    private void deliver(int... numbers) {
        Arrays.stream(numbers).mapToObj(Payloads::numbered).forEach(checker::add);
    }
}
