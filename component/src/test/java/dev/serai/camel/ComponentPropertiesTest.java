package dev.serai.camel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.camel.testing.RouteTestSupport;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The component's options, as an application's properties give them. */
class ComponentPropertiesTest extends RouteTestSupport {

    @TempDir
    Path folder;

    private URLClassLoader application;

    @AfterEach
    void closeJar() throws IOException {
        if (application != null) {
            application.close();
        }
    }

    private void putInJar(Map<String, String> files) throws IOException {
        Path jar = folder.resolve("application.jar");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
            for (Map.Entry<String, String> file : files.entrySet()) {
                zip.putNextEntry(new ZipEntry(file.getKey()));
                zip.write(file.getValue().getBytes(UTF_8));
            }
        }
        application =
                new URLClassLoader(new URL[] {jar.toUri().toURL()}, getClass().getClassLoader());
        camel.setApplicationContextClassLoader(application);
    }

    @ParameterizedTest
    @ValueSource(strings = {"classpath:config/serai.yaml", "classpath:/config/serai.yaml"})
    void aTopologyInAJarFindsRelativeFilesThereAndAbsoluteOnesOnDisk(String location) throws Exception {
        Path onDisk = Files.writeString(folder.resolve("deadline"), "30\n");
        putInJar(Map.of("filters/japan", "attributes:jp\r\n", "config/serai.yaml", """
                \uFEFFtopics:
                  orders:
                    subscriptions:
                      billing:
                        filter: ${file:../filters/japan}
                        ackDeadlineSeconds: ${file:%s}
                """.formatted(onDisk)));
        component().setTopology(location);
        camel.start();

        assertThat(stored("billing").getFilter()).isEqualTo("attributes:jp");
        assertThat(stored("billing").getAckDeadlineSeconds()).isEqualTo(30);
    }

    @Test
    void aMistakeOnTheClassPathIsNamedWithItsPlace() throws Exception {
        putInJar(Map.of("serai.yaml", "project: ${file:project}"));
        component().setTopology("classpath:serai.yaml");

        assertThat(refusal(camel::start)).startsWith("classpath:serai.yaml:1:1: classpath:project does not exist");
    }

    @Test
    void aTopologyOnDiskMayHaveCamelsPrefix() throws Exception {
        component().setTopology("file:" + Files.writeString(folder.resolve("serai.yaml"), "project: shop"));
        camel.start();

        assertThat(component().activeProject()).isEqualTo("shop");
    }

    @ParameterizedTest
    @ValueSource(strings = {"camel.component.pubsub.enabled", "camel.component.enabled"})
    void aComponentWhosePropertiesAreDisabledDoesNotFallBackToTheDefaultBroker(String property) {
        camel.getPropertiesComponent().addOverrideProperty(property, "false");
        component().setBrokerInstance(null);

        assertThat(refusal(camel::start)).contains(property + " is false", "no broker");
    }

    @Test
    void soOneThatTheApplicationSetsUpItselfStarts() {
        camel.getPropertiesComponent().addOverrideProperty("camel.component.pubsub.enabled", "false");
        camel.start();

        assertThat(component().activeBroker()).isSameAs(broker);
    }
}
