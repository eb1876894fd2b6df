package dev.serai.benchmarks.cluster.faults;

import static dev.serai.benchmarks.cluster.faults.Timeline.tick;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.benchmarks.cluster.faults.Timeline.Phase;
import dev.serai.benchmarks.torture.history.Event;
import dev.serai.benchmarks.torture.history.History;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TimelineTest {

    @TempDir
    Path dir;

    @Test
    void aMessageThatAFaultStrandsCountsAgainstItEvenPastItsEnd() throws IOException {
        List<Phase> phases = read(
                new Event.Note("calm"),
                tick(900),
                publishing("m"),
                new Event.Confirmed("m"),
                tick(1_000),
                new Event.Note("kill"),
                tick(5_000),
                new Event.Note("join"),
                tick(8_000),
                new Event.Acking("plain", "m"));

        assertThat(phases)
                .containsExactly(
                        new Phase("calm", 1_000, 1, 0, 0, 0),
                        new Phase("kill", 4_000, 0, 1, 0, 7_000),
                        new Phase("join", 3_000, 0, 0, 0, 0));
    }

    @Test
    void aSlowPublishIsLateAndADuplicateIsNot() throws IOException {
        List<Phase> phases = read(
                new Event.Note("kill"),
                publishing("m"),
                tick(3_000),
                new Event.Confirmed("m"),
                new Event.Delivered("plain", "m", "0", "1", 0),
                new Event.Acking("plain", "m"),
                tick(9_000),
                new Event.Delivered("plain", "m", "0", "1", 0),
                new Event.Acking("plain", "m"));

        assertThat(phases).containsExactly(new Phase("kill", 9_000, 1, 1, 1, 3_000));
    }

    private static Event publishing(String message) {
        return new Event.Publishing(message, "", "0", List.of("plain"));
    }

    private List<Phase> read(Event... events) throws IOException {
        Path file = dir.resolve("history.tsv");
        try (History history = new History(file)) {
            history.add(List.of(events));
        }
        return Timeline.read(file);
    }
}
