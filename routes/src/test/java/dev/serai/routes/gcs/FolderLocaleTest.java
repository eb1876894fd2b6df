package dev.serai.routes.gcs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Brokers;
import dev.serai.routes.bridge.BridgeStatus.State;
import dev.serai.routes.testing.BridgeFixture;
import dev.serai.routes.testing.ChildJvm;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** On Linux, the JVM takes the encoding of file names from the locale in which it started. */
@EnabledOnOs(OS.LINUX)
class FolderLocaleTest {

    @TempDir
    Path directory;

    /** An application that embeds the bridge: it lists the folder once, and fetches a file. */
    public static void main(String[] args) throws Exception {
        try (BridgeFixture bridge = open(Path.of(args[0]))) {
            bridge.beforeStart(camel -> Notifications.addFetchRoute(camel, BridgeFixture.BRIDGE));
            listOnce(bridge);
            assertThat(Notifications.fetch(bridge, "café.csv", 1)).isEqualTo("kept");
        }
    }

    @Test
    void aRestartWithoutALocaleReportsOnlyWhatHasChanged() throws Exception {
        write("caf%C3%A9.csv", "kept");
        Path removed = write("%C3%BCber.csv", "");
        write("not-utf8-%E9.csv", "");
        try (BridgeFixture bridge = open(directory)) {
            listOnce(bridge);
            assertThat(bridge.take(2))
                    .extracting(Notifications::event)
                    .containsExactlyInAnyOrder("FINALIZE café.csv", "FINALIZE über.csv");
        }
        Files.delete(removed);
        write("%E6%9D%B1%E4%BA%AC/100%25%20%F0%9F%8D%B5+%3F.csv", "");

        ProcessBuilder application = ChildJvm.command(directory, FolderLocaleTest.class, directory.toString())
                .redirectErrorStream(true);
        application.environment().put("LC_ALL", "C");
        Process child = application.start();
        String output = new String(child.getInputStream().readAllBytes(), UTF_8);
        assertThat(child.waitFor()).as(output).isZero();

        try (BridgeFixture bridge = open(directory)) {
            listOnce(bridge);
            assertThat(bridge.take((int) bridge.published() - 2))
                    .allSatisfy(event -> assertThat(event.getAttributesMap()).containsEntry("bucketId", "données"))
                    .extracting(Notifications::event)
                    .containsExactlyInAnyOrder("DELETE über.csv", "FINALIZE 東京/100% 🍵+?.csv");
        }
    }

    /** A URI gives the very bytes of the name, whatever the locale of this JVM. */
    private Path write(String escapedName, String content) throws Exception {
        Path file = Path.of(URI.create(directory.toUri() + "donn%C3%A9es/" + escapedName));
        Files.createDirectories(file.getParent());
        return Files.writeString(file, content);
    }

    private static BridgeFixture open(Path directory) {
        return new BridgeFixture(directory, Brokers.open("file:" + directory.resolve("data")));
    }

    private static void listOnce(BridgeFixture bridge) throws Exception {
        bridge.start("gcs: {folder: données, settleTime: 0s, pollInterval: 100ms}");
        BridgeFixture.eventually().until(() -> bridge.status().state() != State.CONNECTING);
        assertThat(bridge.status().problem()).isNull();
    }
}
