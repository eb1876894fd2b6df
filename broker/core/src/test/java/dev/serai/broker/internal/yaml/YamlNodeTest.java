package dev.serai.broker.internal.yaml;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.text.Secrets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class YamlNodeTest {

    @TempDir
    Path dir;

    @Test
    void readsAFileAsWindowsSavesIt() throws IOException {
        Map<String, YamlNode> entries =
                read("\uFEFFa: 007\r\n\r\nb:\r\nc: no  \r\n").entries();

        assertThat(entries).containsOnlyKeys("a", "b", "c");
        assertThat(entries.get("a").text()).isEqualTo("007");
        assertThat(entries.get("b").isEmpty()).isTrue();
        assertThat(entries.get("c").text()).isEqualTo("no");
        assertThat(entries.get("c").position()).isEqualTo(file() + ":4:1");
    }

    @Test
    void aFileOfCommentsHasNoEntries() throws IOException {
        assertThat(read("# nothing yet\n").entries()).isEmpty();
    }

    @Test
    void ownKeysWinOverMergedOnes() throws IOException {
        Map<String, YamlNode> merged = read("a: &usual {x: 1, y: 2}\nb: {<<: *usual, y: 3}")
                .entries()
                .get("b")
                .entries();

        assertThat(merged).containsOnlyKeys("x", "y");
        assertThat(merged.get("y").text()).isEqualTo("3");
    }

    @Test
    void pathsAreRelativeToTheFile() throws IOException {
        assertThat(read("[a.yaml, /b.yaml]").items())
                .extracting(YamlNode::path)
                .containsExactly(dir.resolve("a.yaml"), Path.of("/b.yaml"));
    }

    @Test
    void resolvesReferencesOnceAndHidesWhatTheyBring() throws IOException {
        Files.writeString(dir.resolve("key"), "\uFEFFopen$1${env:PATH}sesame\r\n");

        assertThat(read("<${file:key}> $${env:PATH}").text()).isEqualTo("<open$1${env:PATH}sesame> ${env:PATH}");
        assertThat(Secrets.mask("tried open$1${env:PATH}sesame")).isEqualTo("tried ***");
    }

    @Test
    void aPublicValueStaysVisible() throws IOException {
        String path = System.getenv("PATH");

        assertThat(read("${env:PATH}").publicText()).isEqualTo(path);
        assertThat(Secrets.mask(path)).isEqualTo(path);
    }

    static List<Arguments> mistakes() {
        return List.of(
                arguments("a: 1\nb: 2\na: 3", ":3:1: The key 'a' is already given at ", "serai.yaml:1:1"),
                arguments("a:\n\tb: 1", ":2:1: ", "Replace the tabs with spaces"),
                arguments("a:\n    b: 1\n  c: 2", ":3:3: ", "indentation"),
                arguments("a:\u00A01\nb: 2", ":2:2: ", "no-break spaces"),
                arguments("a: 'open\nb: 2", ":2:5: ", "from line 1"),
                arguments("a: {b: ${env:HOME}}", ":1:9: ", "Put quotes around"),
                arguments("a: 1\n---\nb: 2", ":2:1: ", "one document"),
                arguments("a: 1\nb: x\0", ":2:5: ", "U+0000"),
                arguments("a: !attributes:b", ":1:1: ", "put it in quotes"),
                arguments("{a: 1}: 2", ":1:1: ", "plain text"),
                arguments("a: &a [*a]", ":1:4: ", "alias inside its own anchor"),
                arguments("[".repeat(100_000), ":1:101: ", "nested more than 100"),
                arguments("- a", ":1:1: ", "not a list"),
                arguments("a:", ":1:1: ", "'a' has no value"),
                arguments("a: ${env:SERAI_NOT_SET}", ":1:1: ", "SERAI_NOT_SET is not set"),
                arguments("a: ${file:absent}", ":1:1: ", "absent does not exist"),
                arguments("a: ${HOME}", ":1:1: ", "${env:NAME}"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("mistakes")
    void namesThePositionAndTheFix(String text, String position, String fix) {
        assertThatThrownBy(() -> read(text).entries().values().forEach(YamlNode::text))
                .isInstanceOf(BrokerException.class)
                .hasMessageStartingWith(file() + position)
                .hasMessageContaining(fix);
    }

    @Test
    void refusesAnAliasBomb() {
        StringBuilder bomb = new StringBuilder("a0: &a0 [x]\n");
        for (int i = 1; i < 12; i++) {
            bomb.append("a%d: &a%d [%s]\n".formatted(i, i, ("*a" + (i - 1) + ", ").repeat(10)));
        }
        assertThatThrownBy(() -> read(bomb.toString())).hasMessageContaining("aliases expanded");
    }

    @Test
    void readsUpToTheSizeLimitAndNoFurther() throws IOException {
        assertThat(read("x".repeat(4 << 20)).text()).hasSize(4 << 20);
        assertThatThrownBy(() -> read("x".repeat((4 << 20) + 1))).hasMessageContaining("limit of 4 MiB");
    }

    @Test
    void saysWhyAFileCannotBeRead() throws IOException {
        assertThatThrownBy(() -> YamlNode.read(file())).hasMessageStartingWith(file() + " does not exist");
        assertThatThrownBy(() -> YamlNode.read(dir)).hasMessageContaining("is a directory");
        Files.writeString(file(), "a: café", ISO_8859_1);
        assertThatThrownBy(() -> YamlNode.read(file())).hasMessageContaining("save it as UTF-8");
        Files.writeString(file(), "a: b", UTF_16);
        assertThatThrownBy(() -> YamlNode.read(file())).hasMessageContaining("save it as UTF-8");
    }

    private YamlNode read(String text) throws IOException {
        return YamlNode.read(Files.writeString(file(), text));
    }

    private Path file() {
        return dir.resolve("serai.yaml");
    }
}
