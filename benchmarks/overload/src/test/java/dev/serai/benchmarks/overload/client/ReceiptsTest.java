package dev.serai.benchmarks.overload.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReceiptsTest {
    private final Messages messages = new Messages(Messages.ofLength(100), 1);
    private final Tally tally = new Tally();

    @Test
    void aConfirmedMessageIsMissingUntilItArrivesHoweverOftenOthersDo() {
        Receipts receipts = expect(number -> true);
        messages.confirm(messages.next(3));
        var unconfirmed = messages.next(1);

        IntStream.of(0, 2, 2, Messages.numberOf(unconfirmed.get(0))).forEach(receipts::add);
        assertThat(tally.describeMissing()).hasValue("1 deliveries are missing from 1 subscriptions, such as orders");

        receipts.add(1, messages.body(1));
        assertThat(tally.describeMissing()).isEmpty();
        assertThat(tally.failures()).isEmpty();
    }

    @Test
    void aDuplicateIsNotProgress() {
        Receipts receipts = expect(number -> true);
        receipts.add(0);
        long progress = tally.progress();

        receipts.add(0);

        assertThat(tally.progress()).isEqualTo(progress).isPositive();
    }

    @Test
    void otherDataAndAMessageThatTheFilterExcludesFailTheRun() {
        Receipts receipts = expect(number -> number == 0);

        receipts.add(0, messages.body(1));
        receipts.add(1, messages.body(1));

        assertThat(tally.failures())
                .containsExactly(
                        "orders got a message that its filter excludes", "orders got a message with other data");
    }

    private Receipts expect(IntPredicate isDue) {
        Receipts receipts = new Receipts("orders", messages, isDue, tally);
        tally.add(receipts);
        return receipts;
    }
}
