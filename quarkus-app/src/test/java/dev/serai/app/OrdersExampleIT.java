package dev.serai.app;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Runs a copy of examples/orders, from another working directory. */
@Order(4)
@Execution(ExecutionMode.CONCURRENT)
class OrdersExampleIT {

    private static final Path EXAMPLE = Path.of("../examples/orders");

    @TempDir
    Path dir;

    private Path home;
    private Path archive;

    @BeforeEach
    void copyTheExample() throws IOException {
        home = dir.resolve("my orders, 100% #1+");
        archive = home.resolve("archive/orders.jsonl");
        Files.createDirectories(home.resolve("inbox"));
        for (String file : List.of("serai.yaml", "inbox.camel.yaml", "orders.camel.yaml")) {
            Files.copy(EXAMPLE.resolve(file), home.resolve(file));
        }
    }

    @Test
    void tellsTheStoryOfTheSampleOnce() throws Exception {
        Path sample = Files.copy(EXAMPLE.resolve("inbox/sample.jsonl"), home.resolve("inbox/sample.jsonl"));
        try (SeraiProcess serai = run()) {
            serai.awaitOutput("A-1003 goes to dead-letters/ after 5 attempts", "A-1002 charged", "A-1004 archived");
            serai.eventually(() -> assertThat(deadLetters(".message")).hasSize(1));
            serai.stop();

            assertThat(messages(serai, "A-1002 (failed|charged).*"))
                    .containsExactly(
                            "A-1002 failed on attempt 1: the bank did not answer",
                            "A-1002 failed on attempt 2: the bank did not answer",
                            "A-1002 charged on attempt 3");
            assertThat(messages(serai, "A-1003 failed.*")).hasSize(5);
            assertThat(messages(serai, "A-100[14] charged on attempt 1")).hasSize(2);
            assertThat(serai.stdout()).doesNotContain("\tat ", "ERROR").endsWith("Stopped" + System.lineSeparator());
            assertThat(serai.stderr()).isEmpty();
        }
        assertThat(archive).hasSameTextualContentAs(sample);
        assertThat(deadLetters(".message")).singleElement().asString().contains("A-1003");
        assertThat(deadLetters(".reason.json")).singleElement().asString().contains("the card has expired");

        try (SeraiProcess again = run()) {
            again.awaitOutput("Ready");
            Files.writeString(home.resolve("inbox/new.jsonl"), order("B-1"));
            again.awaitOutput("B-1 charged", "B-1 archived");

            assertThat(again.stdout()).doesNotContain("sample.jsonl", "A-100");
        }
    }

    @Test
    void readsFilesAsUsersSaveThem() throws Exception {
        String accented = "{\"id\": \"C-é\", \"total\": 19.90}";
        Path inbox = home.resolve("inbox");
        Files.writeString(inbox.resolve("windows.jsonl"), "\uFEFF" + accented + "\r\n\r\n \t\r\n" + order("C-2"));
        Files.writeString(
                inbox.resolve("faulty.jsonl"),
                String.join(
                        "\n",
                        "",
                        "not json",
                        "{\"item\": \"no id\"}",
                        "null",
                        order("two") + order("on one line"),
                        order("Latin-1 é"),
                        "{\"id\": \"big\", \"note\": \"" + "x".repeat(10_000_000) + "\"}",
                        order("${body} {{x}}")),
                ISO_8859_1);
        Files.writeString(inbox.resolve("empty.jsonl"), "");
        Path stalled = Files.writeString(inbox.resolve("stalled.jsonl"), order("C-3") + "\n{\"id\": ");

        try (SeraiProcess serai = run()) {
            serai.awaitOutput("Finished windows", "Finished faulty", "Finished empty", "Finished stalled");
            Files.writeString(stalled, "\"C-4\"}\n", APPEND);
            serai.awaitOutput("C-4 archived");

            assertThat(Files.readAllLines(archive))
                    .containsExactlyInAnyOrder(
                            accented, order("C-2"), order("${body} {{x}}"), order("C-3"), order("C-4"));
            assertThat(messages(serai, "(?<=Line )\\d+(?= of faulty.jsonl goes to dead-letters/: )"))
                    .containsExactly("2", "3", "4", "5", "6", "7");
            serai.eventually(() -> assertThat(deadLetters(".message"))
                    .containsExactlyInAnyOrder(
                            "not json",
                            "{\"item\": \"no id\"}",
                            "null",
                            order("two") + order("on one line"),
                            order("Latin-1 é"),
                            "",
                            "{\"id\": "));
            serai.eventually(() -> assertThat(deadLetters(".reason.json"))
                    .anySatisfy(reason -> assertThat(reason).contains("must fit in 10 MB", "faulty.jsonl", "\"7\"")));
        }
    }

    @Test
    void losesNothingWhenStoppedAndThenKilledInTheMiddleOfAFile() throws Exception {
        List<String> orders =
                IntStream.range(0, 1_000).mapToObj(i -> order("D-" + i)).toList();
        Files.write(home.resolve("inbox/big.jsonl"), orders);

        try (SeraiProcess stopped = run()) {
            stopped.awaitOutput("Ready", " charged");
            stopped.stop();
            assertThat(stopped.stdout()).doesNotContain("\tat ", "ERROR").contains("Stopped");
        }
        try (SeraiProcess killed = run()) {
            killed.awaitOutput("Ready");
            killed.eventually(() -> assertThat(archive).content().contains("D-300"));
        }
        try (SeraiProcess serai = run()) {
            serai.eventually(() -> {
                Set<String> missing = new HashSet<>(orders);
                Files.readAllLines(archive).forEach(missing::remove);
                assertThat(missing.size()).as("orders not archived").isZero();
            });
        }
    }

    private SeraiProcess run() throws IOException {
        return new SeraiProcess(
                dir, "run", dir.relativize(home.resolve("serai.yaml")).toString(), "--port", "0");
    }

    private static String order(String id) {
        return "{\"id\": \"" + id + "\"}";
    }

    private static List<String> messages(SeraiProcess serai, String pattern) throws IOException {
        return Pattern.compile(pattern)
                .matcher(serai.stdout())
                .results()
                .map(match -> match.group())
                .toList();
    }

    private List<String> deadLetters(String suffix) throws IOException {
        Path folder = home.resolve("dead-letters");
        List<String> contents = new ArrayList<>();
        if (Files.exists(folder)) {
            try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*" + suffix)) {
                for (Path file : files) {
                    contents.add(Files.readString(file, ISO_8859_1));
                }
            }
        }
        return contents;
    }
}
