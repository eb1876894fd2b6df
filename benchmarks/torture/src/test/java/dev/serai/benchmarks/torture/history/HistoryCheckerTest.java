package dev.serai.benchmarks.torture.history;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HistoryCheckerTest {

    private static final long NOW = 1_000;

    private Path file;
    private History history;

    @BeforeEach
    void subscribe(@TempDir Path folder) throws IOException {
        file = folder.resolve("history.tsv");
        history = new History(file);
        history.add(List.of(
                new Event.Subscribed("plain", Set.of(), "dead"),
                new Event.Subscribed("ordered", Set.of(Guarantee.ORDER), "dead"),
                new Event.Subscribed("strict", Set.of(Guarantee.ORDER, Guarantee.ORDERED_REPLAY), ""),
                new Event.Subscribed("once", Set.of(Guarantee.EXACTLY_ONCE), ""),
                new Event.Subscribed("single", Set.of(Guarantee.STORED_ONCE), ""),
                new Event.Subscribed("dead", Set.of(), ""),
                new Event.Note("The story begins.")));
    }

    @AfterEach
    void close() throws IOException {
        history.close();
    }

    /** A message's key is its first letter. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            plain   | send a1, take a1                                      |
            plain   | send a1                                               | LOST a1
            plain   | send a1, see a1                                       | LOST a1
            plain   | send a1, see a1, bury a1                              |
            plain   | try a1                                                |
            plain   | try a1, take a1                                       |
            plain   | try a1, see a1                                        | LOST a1
            plain   | take a1                                               | NEVER_PUBLISHED a1
            plain   | take a1, send a1                                      | NEVER_PUBLISHED a1
            plain   | try a1, refuse a1                                     |
            plain   | try a1, take a1, refuse a1                            | NEVER_PUBLISHED a1
            plain   | send a1, mangle a1, ack a1                            | ALTERED a1
            plain   | send a1, send a2, take a2, take a1                    |
            ordered | send a1, send a2, take a2, take a1                    | OUT_OF_ORDER a2
            ordered | send a1, send b1, take b1, take a1                    |
            ordered | send a1, send a2, see a1, take a2, ack a1             | OUT_OF_ORDER a2
            ordered | try a1, send a2, take a2                              |
            ordered | try a1, send a2, take a2, take a1                     | OUT_OF_ORDER a2
            ordered | send a1, send a2, see a1, take a2, bury a1            |
            strict  | send a1, send a2, take a1, take a2, take a1, take a2  |
            strict  | send a1, send a2, send a3, take a1, take a2, take a1, take a3 | OUT_OF_ORDER a3
            ordered | send a1, send a2, send a3, take a1, take a2, take a1, take a3 |
            once    | send a1, take a1, take a1, done a1                    |
            once    | send a1, take a1, done a1, see a1                     | REDELIVERED_AFTER_ACK a1
            plain   | send a1, take a1, done a1, see a1                     |
            single  | send a1, take a1, take a1                             |
            single  | send a1, take a1, copy a1                             | STORED_TWICE a1
            plain   | send a1, take a1, copy a1                             |
            plain   | delay a1, send a1, take a1                            | EARLY a1
            plain   | delay a1, send a1, tick, take a1                      |
            plain   | send a1, see a1, defer a1, take a1                    | RETRIED_EARLY a1
            plain   | send a1, see a1, defer a1, tick, take a1              |
            plain   | send a1, pause, take a1                               | DELIVERED_WHILE_PAUSED a1
            plain   | send a1, pause, resume, take a1                       |
            """)
    void findsJustWhatIsWrong(String subscription, String story, String violation) throws IOException {
        tell(subscription, story);

        assertThat(HistoryChecker.check(file).violations())
                .map(Violation::toString)
                .isEqualTo(violation == null ? List.of() : List.of(violation + " on " + subscription));
    }

    @Test
    void whatOneSubscriptionReceivedIsOwedToTheOthersEvenUnconfirmed() throws IOException {
        history.add(new Event.Publishing("a1", "", "sound", List.of("plain", "once")));
        tell("plain", "take a1");

        assertThat(HistoryChecker.check(file).violations())
                .map(Violation::toString)
                .containsExactly("LOST a1 on once");
    }

    @Test
    void findsADeliveryToTheWrongSubscription() throws IOException {
        tell("once", "send a1, take a1, bury a1");

        assertThat(HistoryChecker.check(file).violations())
                .map(Violation::toString)
                .containsExactly("MISROUTED a1 on dead");
    }

    @Test
    void countsARepeatAsADuplicateOnlyAfterAnAck() throws IOException {
        tell("plain", "send a1, see a1, take a1, take a1, done a1, try a2, refuse a2");

        assertThat(HistoryChecker.check(file)).isEqualTo(new CheckResult(1, 1, 3, 1, 1, 0, List.of()));
    }

    @Test
    void aLineThatAKillCutShortSpoilsNoOther() throws IOException {
        tell("plain", "send a1");
        Files.writeString(file, "\ndelivered\tplain\ta1\tsou", APPEND);
        tell("plain", "take a1");

        assertThat(HistoryChecker.check(file)).isEqualTo(new CheckResult(1, 0, 1, 0, 0, 0, List.of()));
    }

    @Test
    void refusesAHistoryThatItCannotJudge() {
        tell("unheard-of", "send a1, take a1");

        assertThatThrownBy(() -> HistoryChecker.check(file)).hasMessageContaining("before it is subscribed");
    }

    private void tell(String subscription, String story) {
        for (String step : Splitter.on(", ").split(story)) {
            String message = step.substring(step.indexOf(' ') + 1);
            Event publishing = new Event.Publishing(message, message.substring(0, 1), "sound", List.of(subscription));
            Event delivered = new Event.Delivered(subscription, message, "sound", "first", NOW);
            Event acking = new Event.Acking(subscription, message);
            List<Event> events =
                    switch (step.replaceFirst(" .*", "")) {
                        case "try" -> List.of(publishing);
                        case "send" -> List.of(publishing, new Event.Confirmed(message));
                        case "refuse" -> List.of(new Event.Refused(message));
                        case "see" -> List.of(delivered);
                        case "mangle" -> List.of(new Event.Delivered(subscription, message, "mangled", "first", NOW));
                        case "copy" -> List.of(new Event.Delivered(subscription, message, "sound", "second", NOW));
                        case "delay" -> List.of(new Event.Scheduling(message, NOW + 1));
                        case "defer" -> List.of(new Event.RetryDelayed(subscription, message, NOW + 1));
                        case "tick" -> List.of(new Event.MovingClock(1));
                        case "pause" -> List.of(new Event.Paused(subscription));
                        case "resume" -> List.of(new Event.Resuming(subscription));
                        case "ack" -> List.of(acking);
                        case "take" -> List.of(delivered, acking);
                        case "done" -> List.of(new Event.Acked(subscription, message));
                        case "bury" ->
                            List.of(
                                    new Event.Delivered("dead", message, "sound", "dead", NOW),
                                    new Event.Acking("dead", message));
                        default -> throw new AssertionError(step);
                    };
            history.add(events);
        }
    }
}
