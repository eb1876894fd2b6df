package dev.serai.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs the real script in a skeleton of the project, with stand-ins for java and mvn that say how they were called. */
@DisabledOnOs(OS.WINDOWS)
class LauncherTest {

    private static final String JAR = "quarkus-app/target/quarkus-app/quarkus-run.jar";

    @TempDir
    Path dir;

    private Path project;
    private Path bin;

    private record Run(int status, String output, long pid) {}

    @BeforeEach
    void createSkeleton() throws IOException {
        project = dir.toRealPath().resolve("my project");
        bin = Files.createDirectory(dir.resolve("bin"));
        for (String folder : List.of("broker/core/src/main/java", "component/src/test", "routes", "quarkus-app")) {
            Files.createDirectories(project.resolve(folder));
        }
        Files.createFile(project.resolve("pom.xml"));
        Files.copy(Path.of("../serai"), project.resolve("serai"), COPY_ATTRIBUTES);
        Files.createSymbolicLink(bin.resolve("serai"), Path.of("../my project/serai"));
        for (String tool : List.of("dirname", "find", "mkdir", "readlink", "touch")) {
            Files.createSymbolicLink(bin.resolve(tool), onPath(tool));
        }
        fakeProgram("java", "echo \"pid $$ in $PWD\"; printf '[%s]' \"$@\"");
        fakeProgram("mvn", "echo chatter; mkdir -p quarkus-app/target/quarkus-app; touch " + JAR);
    }

    @Test
    void buildsQuietlyThenBecomesJavaInTheCallersDirectory() throws Exception {
        Run run = launch();

        assertThat(run.status()).isZero();
        assertThat(run.output())
                .contains("Building the app", "pid " + run.pid() + " in " + dir.toRealPath() + "\n")
                .endsWith("[-jar][" + project.resolve(JAR) + "][run][my file.yaml]")
                .doesNotContain("chatter");
    }

    @Test
    void buildsAgainOnlyWhenAMainSourceIsNewer() throws Exception {
        launch();
        FileTime later = FileTime.from(
                Files.getLastModifiedTime(project.resolve(JAR)).toInstant().plusSeconds(10));

        Files.setLastModifiedTime(Files.createFile(project.resolve("component/src/test/ATest.java")), later);
        assertThat(launch().output()).doesNotContain("Building");

        Files.setLastModifiedTime(Files.createFile(project.resolve("broker/core/src/main/java/A.java")), later);
        assertThat(launch().output()).contains("Building");
    }

    @Test
    void inAnArchiveItRunsTheAppBesideItAndNeedsNoMaven() throws Exception {
        Path home = dir.toRealPath().resolve("my archive");
        Files.move(
                project.resolve("serai"),
                Files.createDirectories(home.resolve("bin")).resolve("serai"));
        Files.delete(bin.resolve("mvn"));
        Files.delete(bin.resolve("serai"));
        Files.createSymbolicLink(bin.resolve("serai"), home.resolve("bin/serai"));
        assertThat(launch().output()).contains("Cannot find", "link to it").hasLineCount(1);

        Path jar =
                Files.createFile(Files.createDirectory(home.resolve("libexec")).resolve("quarkus-run.jar"));

        assertThat(launch().output()).endsWith("[-jar][" + jar + "][run][my file.yaml]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            echo ANSI_X3.4-1968                                    | C.UTF-8
            echo US-ASCII                                          | C.UTF-8
            echo locale: Cannot set LC_ALL >&2; echo UTF-8; exit 1 | C.UTF-8
            echo UTF-8                                             | unchanged
            echo EUC-JP                                            | unchanged
            """)
    void javaGetsUtf8InPlaceOfALocaleThatIsMissingOrAscii(String locale, String expected) throws Exception {
        fakeProgram("locale", locale);
        fakeProgram("java", "echo \"locale ${LC_ALL:-unchanged} with $*\"");

        assertThat(launch().output()).contains("locale " + expected + " with", "-Dfile.encoding=UTF-8");
    }

    @Test
    void showsWhyABuildFailed() throws Exception {
        fakeProgram("mvn", "echo cannot find symbol; exit 1");
        Run run = launch();

        assertThat(run.status()).isEqualTo(1);
        assertThat(run.output())
                .contains("cannot find symbol", "The build failed")
                .doesNotContain("-jar");
    }

    @Test
    void saysWhichToolIsMissing() throws Exception {
        for (String tool : List.of("mvn", "java")) {
            Files.delete(bin.resolve(tool));
            Run run = launch();

            assertThat(run.status()).isEqualTo(1);
            assertThat(run.output()).startsWith("serai: Cannot find " + tool).hasLineCount(1);
        }
    }

    private Run launch() throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(bin.resolve("serai").toString(), "run", "my file.yaml")
                .directory(dir.toFile())
                .redirectErrorStream(true);
        builder.environment().clear();
        builder.environment().put("PATH", bin.toString());
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Run(process.waitFor(), output, process.pid());
    }

    private void fakeProgram(String tool, String script) throws IOException {
        Files.setPosixFilePermissions(
                Files.writeString(bin.resolve(tool), "#!/bin/sh\n" + script + "\n"),
                PosixFilePermissions.fromString("rwx------"));
    }

    private static Path onPath(String tool) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, tool))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow();
    }
}
