package dev.serai.routes.testing;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.broker.StateStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A serai.yaml with the topics {@code events} and {@code other}, whose bridges a test edits between starts. */
public record EditedFile(BridgeFixture fixture, Path directory) {

    /** The subscription to the topic {@code other}. */
    public static final String OTHER_READER = "projects/local/subscriptions/other-reader";

    /** The line of a bridge into {@code events}. */
    public static String in(String name, String from) {
        return in(name, from, "events");
    }

    public static String in(String name, String from, String topic) {
        return name + ": {from: {" + from + "}, to: {topic: " + topic + "}}";
    }

    /** Starts these lines of bridges, in place of what was running. */
    public void start(String... bridges) throws Exception {
        fixture.startFile(Files.writeString(
                directory.resolve("serai.yaml"),
                """
                topics:
                  events: {subscriptions: {reader: {enableMessageOrdering: true}}}
                  other: {subscriptions: {other-reader: {}}}
                bridges:
                """ + String.join("\n", bridges).indent(2)));
    }

    /** Checks that the start stops, and asks for this confirmation. */
    public void assertStops(String change, String... bridges) {
        assertThatThrownBy(() -> start(bridges))
                .hasMessageContainingAll("serai.yaml:", "confirmChange: '" + change + "'");
    }

    /** Stops the bridges, and leaves only what release 0.1.0 would have stored for them. */
    public void keepOnlyTheFirstReleasesState() {
        fixture.stop();
        StateStore state = fixture.broker().state();
        List<StateStore.Change> deletions = Stream.of("bridges-in/", "bridges/")
                .flatMap(prefix -> state.list(prefix, "", 1_000).join().stream())
                .map(StateStore.Entry::key)
                .filter(key -> key.matches("bridges-in/.*|.*/checkpoints/(kafka/cluster|mqtt/session)"))
                .map(key -> new StateStore.Change(key, null))
                .toList();
        state.write(deletions).join();
    }
}
