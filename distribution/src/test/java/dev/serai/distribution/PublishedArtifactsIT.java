package dev.serai.distribution;

import static dev.serai.distribution.Program.request;
import static dev.serai.distribution.Program.send;
import static java.net.http.HttpRequest.BodyPublishers.ofString;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Deploys the libraries to a temporary repository, and uses them from projects outside the checkout. Every Maven here has
 * a temporary local repository too, and only reads the user's.
 */
@Tag("interop")
class PublishedArtifactsIT {

    private static final Path CHECKOUT = Path.of("..").toAbsolutePath().normalize();
    private static final String VERSION = System.getProperty("serai.version");
    private static final Set<String> NOT_SOURCES = Set.of("target", ".git", "node_modules");

    /** Serai's own artifacts are looked for in the first repository, whatever the user may have installed. */
    private static final String SETTINGS = """
            <settings>
              <profiles>
                <profile>
                  <id>temporary</id>
                  <repositories>
                    <repository><id>published</id><url>%1$s</url></repository>
                    <repository><id>downloaded</id><url>%2$s</url>%3$s</repository>
                  </repositories>
                  <pluginRepositories>
                    <pluginRepository><id>downloaded</id><url>%2$s</url>%3$s</pluginRepository>
                  </pluginRepositories>
                </profile>
              </profiles>
              <activeProfiles><activeProfile>temporary</activeProfile></activeProfiles>
            </settings>
            """;

    @TempDir
    static Path dir;

    private static Path published;

    @BeforeAll
    static void deploy() throws Exception {
        published = Files.createDirectory(dir.resolve("published"));
        Files.writeString(
                dir.resolve("settings.xml"),
                SETTINGS.formatted(
                        published.toUri(),
                        Path.of(System.getProperty("maven.downloads")).toUri(),
                        "<releases><checksumPolicy>ignore</checksumPolicy></releases>"));
        try (Program maven = maven(
                copy(CHECKOUT, dir.resolve("checkout")),
                "deploy",
                "--projects=testkit,routes",
                "--also-make",
                "--activate-profiles=sources-and-javadoc",
                "-Dmaven.test.skip",
                "-Dmaven.install.skip",
                "-DaltDeploymentRepository=published::" + published.toUri())) {
            maven.awaitSuccess();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "serai-broker, dev/serai/broker/Broker",
        "serai-server, dev/serai/server/ServerProvider",
        "serai-remote, dev/serai/remote/RemoteBrokerProvider",
        "serai-kafka, dev/serai/kafka/KafkaBrokerProvider",
        "camel-pubsub, dev/serai/camel/PubsubComponent",
        "camel-pubsub-test, dev/serai/testkit/TestPubsub",
        "serai-routes, dev/serai/routes/bridge/Bridges"
    })
    void aJarComesWithItsSourcesAndWithJavadocOfWhatUsersCall(String library, String aClass) throws IOException {
        assertThat(filesIn(jar(library, ""))).contains(aClass + ".class");
        assertThat(filesIn(jar(library, "-sources"))).contains(aClass + ".java");
        assertThat(filesIn(jar(library, "-javadoc")))
                .contains(aClass + ".html")
                .noneMatch(file -> file.matches(".*(/internal/|/spi/|Configurer).*"));
    }

    @Test
    void theJarsAreNamedModulesThatShareNoPackage() throws IOException {
        ModuleFinder jars;
        try (Stream<Path> libraries = Files.list(published.resolve("dev/serai"))) {
            jars = ModuleFinder.of(libraries
                    .map(library -> jar(library.getFileName().toString(), ""))
                    .filter(Files::exists)
                    .toArray(Path[]::new));
        }
        List<ModuleDescriptor> modules =
                jars.findAll().stream().map(ModuleReference::descriptor).toList();

        assertThat(modules)
                .extracting(ModuleDescriptor::name)
                .containsExactlyInAnyOrder(
                        "dev.serai.broker",
                        "dev.serai.server",
                        "dev.serai.remote",
                        "dev.serai.kafka",
                        "dev.serai.camel",
                        "dev.serai.testkit",
                        "dev.serai.routes");
        assertThat(modules).flatExtracting(ModuleDescriptor::packages).doesNotHaveDuplicates();
    }

    @Test
    void aProjectWithOnlyTheCoordinatesBuildsTestsAndRuns() throws Exception {
        Path project = copy(Path.of("src/test/standalone"), dir.resolve("greetings"));
        copy(CHECKOUT.resolve("examples/plain-camel/src"), project.resolve("src"));
        // It tests the example's own jar.
        Files.delete(project.resolve("src/test/java/dev/serai/examples/plain/GreetingsIT.java"));

        try (Program maven = maven(project, "test", "dependency:copy-dependencies", "-DincludeScope=runtime")) {
            maven.awaitSuccess();
            assertThat(maven.output()).contains("Tests run: 1, Failures: 0, Errors: 0, Skipped: 0");
        }
        try (Program greetings = new Program(
                project,
                Map.of(),
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Djava.io.tmpdir=" + dir,
                        "-cp",
                        "target/classes" + File.pathSeparator + "target/dependency/*",
                        "dev.serai.examples.plain.Greetings"))) {
            greetings.awaitOutput("Received message");
        }
        assertThat(project.resolve("serai-data")).isNotEmptyDirectory();
    }

    @Test
    void aSpringBootProjectKeepsItsNewerCamelWholeAndRuns() throws Exception {
        String camel = System.getProperty("camel.newest.version");
        Path project = copy(Path.of("src/test/spring-boot-4"), dir.resolve("shipping"));
        copy(CHECKOUT.resolve("examples/spring-boot/src"), project.resolve("src"));

        try (Program maven =
                maven(project, "-Dcamel.version=" + camel, "dependency:list", "-DoutputFile=libraries", "test")) {
            maven.awaitSuccess();
            assertThat(maven.output()).containsPattern("Tests run: [1-9]\\d*, Failures: 0, Errors: 0, Skipped: 0\\R");
        }
        assertThat(versionsOf("org.apache.camel", project)).containsOnly(camel);
    }

    @Test
    void aProjectWithoutABomGetsOneVersionOfGrpc() throws Exception {
        Path project = copy(Path.of("src/test/standalone"), dir.resolve("grpc"));

        try (Program maven = maven(project, "--activate-profiles=grpc", "dependency:list", "-DoutputFile=libraries")) {
            maven.awaitSuccess();
        }
        assertThat(versionsOf("io.grpc", project)).hasSize(1);
    }

    @Test
    void anOrderSurvivesLiveReloadsOfTheQuarkusExample() throws Exception {
        Path project = copy(CHECKOUT.resolve("examples/quarkus"), dir.resolve("billing"));
        try (Program dev = maven(
                project,
                "quarkus:dev",
                "-Ddebug=false",
                "-Djvm.args=-Djava.io.tmpdir=" + dir,
                "-Dquarkus.http.port=0",
                "-Dquarkus.console.enabled=false")) {
            int port = dev.awaitPort("Listening on: http://[^:]+:(\\d+)");
            assertThat(send(request(port, "/orders").POST(ofString("A-1 expired")))
                            .statusCode())
                    .isEqualTo(202);
            dev.awaitOutput("The card has expired");

            edit(project.resolve("src/main/resources/application.properties"), "=shop", "=shop\nunused=1");
            awaitReloads(dev, port, 1);
            assertThat(dev.output()).doesNotContain("Charged");

            edit(project.resolve("src/main/java/dev/serai/examples/quarkus/Bank.java"), "\"expired\"", "\"stolen\"");
            awaitReloads(dev, port, 2);
            dev.awaitOutput("Charged A-1 expired");

            send(request(port, "/orders").POST(ofString("A-2")));
            dev.eventually(() ->
                    assertThat(send(request(port, "/orders/charged")).body()).isEqualTo("A-1 expired\nA-2"));
        }
    }

    private static Path jar(String library, String suffix) {
        return published.resolve("dev/serai/%1$s/%2$s/%1$s-%2$s%3$s.jar".formatted(library, VERSION, suffix));
    }

    private static List<String> filesIn(Path jar) throws IOException {
        try (ZipFile contents = new ZipFile(jar.toFile())) {
            return contents.stream().map(ZipEntry::getName).toList();
        }
    }

    private static Set<String> versionsOf(String group, Path project) throws IOException {
        return Library.listedIn(project.resolve("libraries")).stream()
                .filter(library -> library.group().equals(group))
                .map(Library::version)
                .collect(toSet());
    }

    /** It is a request that makes Quarkus look for changes. */
    private static void awaitReloads(Program dev, int port, int count) {
        dev.eventually(() -> {
            send(request(port, "/orders/charged"));
            assertThat(dev.output().lines().filter(line -> line.contains("Live reload total time")))
                    .hasSize(count);
        });
    }

    private static void edit(Path file, String from, String to) throws IOException {
        Path edited =
                Files.writeString(dir.resolve("edited"), Files.readString(file).replace(from, to));
        Files.move(edited, file, ATOMIC_MOVE);
    }

    private static Program maven(Path project, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("maven.unpacked"), "bin", "mvn").toString(),
                "--batch-mode",
                "--no-transfer-progress",
                // The user's own settings, with any mirror or proxy, still apply.
                "--global-settings=" + dir.resolve("settings.xml"),
                // Builds run side by side, and Maven does not lock a local repository against other processes.
                "-Dmaven.repo.local=" + dir.resolve(project.getFileName() + "-repository"),
                "-DargLine=-XX:TieredStopAtLevel=1",
                "-Dquick"));
        command.addAll(List.of(arguments));
        return new Program(project, Map.of("MAVEN_OPTS", "-XX:TieredStopAtLevel=1"), command);
    }

    private static Path copy(Path from, Path to) throws IOException {
        Files.walkFileTree(from, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) throws IOException {
                String name = folder.getFileName().toString();
                if (NOT_SOURCES.contains(name) || name.endsWith("-data")) {
                    return FileVisitResult.SKIP_SUBTREE;
                }
                Files.createDirectories(to.resolve(from.relativize(folder)));
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                Files.copy(file, to.resolve(from.relativize(file)));
                return FileVisitResult.CONTINUE;
            }
        });
        return to;
    }
}
