package dev.serai.distribution;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The app's BOMs can override what a module asks for, and the module's tests would then say nothing about the app. */
@Tag("interop")
class ShippedVersionsIT {

    private static final Pattern JAR = Pattern.compile("(.+?)-(\\d+\\..*)\\.jar");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "broker/core",
                "broker/server",
                "broker/remote",
                "broker/kafka",
                "broker/contract",
                "component",
                "routes"
            })
    void aModuleIsTestedWithTheVersionsThatTheAppShips(String module) throws IOException {
        Map<String, String> shipped = shippedVersions();

        List<Library> shared = Library.listedIn(Path.of("..", module, "target", "test-dependencies.txt")).stream()
                .filter(library -> shipped.containsKey(library.name()))
                // These hold no code.
                .filter(library -> !library.artifact().endsWith("annotations"))
                .toList();

        assertThat(shared).extracting(Library::artifact).contains("protobuf-java");
        assertThat(shared.stream()
                        .filter(library -> !library.version().equals(shipped.get(library.name())))
                        .map(library -> "%s is tested at %s and shipped at %s"
                                .formatted(library.name(), library.version(), shipped.get(library.name()))))
                .as("Name one version of each in the dependencyManagement of the parent POM")
                .isEmpty();
    }

    /** Quarkus names each jar GROUP.ARTIFACT-VERSION.jar. */
    private static Map<String, String> shippedVersions() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("../quarkus-app/target/quarkus-app/lib"))) {
            return files.flatMap(
                            file -> JAR.matcher(file.getFileName().toString()).results())
                    .collect(toMap(jar -> jar.group(1), jar -> jar.group(2)));
        }
    }
}
