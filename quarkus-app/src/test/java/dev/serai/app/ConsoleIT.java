package dev.serai.app;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Order(3)
class ConsoleIT {

    private static final String TOKEN = "open-sesame-42";
    private static final Path TESTS = Path.of("src/test/node/console").toAbsolutePath();
    private static final Path NODE_MODULES = Path.of(System.getProperty("serai.interop.dir"), "node_modules");

    private static SeraiProcess serai;

    @TempDir
    Path dir;

    @BeforeAll
    static void start(@TempDir Path home) throws IOException {
        String file = TESTS.resolve("serai.yaml").toString();
        serai = new SeraiProcess(home, Map.of("SERAI_TOKEN", TOKEN), "run", file, "--broker", "memory:", "--port", "0");
    }

    @AfterAll
    static void stop() {
        serai.close();
    }

    @Test
    void itsFilesNeedNoTokenAndComeWithAStrictPolicyButItsFiguresNeedOne() throws Exception {
        try (AppClients clients = new AppClients(serai.awaitPort())) {
            for (String file : List.of("/", "/console/main.js", "/webjars/uplot/1.6.30/dist/uPlot.esm.js")) {
                HttpResponse<String> response = clients.get(file);
                assertThat(response.statusCode()).as(file).isEqualTo(200);
                assertThat(response.headers()
                                .firstValue("Content-Security-Policy")
                                .orElseThrow())
                        .contains("default-src 'none'", "frame-ancestors 'none'")
                        .doesNotContain("unsafe");
                assertThat(response.headers().allValues("Cache-Control")).containsExactly("no-cache");
            }
            assertThat(clients.rawGet("/console/../q/metrics", "localhost")).contains("401 Unauthorized");
            assertThat(clients.send("POST", "/admin/v1/overview", "{}", "Content-Type", "application/json")
                            .statusCode())
                    .isEqualTo(401);
        }
    }

    @Test
    @Tag("interop")
    void itWorksInChromium() throws Exception {
        String address = "127.0.0.1:" + serai.awaitPort();
        Map<String, String> token = Map.of("SERAI_BROKER_TOKEN", TOKEN);
        try (SeraiProcess client =
                new SeraiProcess(dir, token, "run", "--broker", "grpc://" + address, "--port", "0")) {
            Map<String, String> environment = Map.of(
                    "NODE_PATH",
                    NODE_MODULES.toString(),
                    "SERAI_URL",
                    "http://" + address,
                    "SERAI_CLIENT_URL",
                    "http://127.0.0.1:" + client.awaitPort(),
                    "SERAI_TOKEN",
                    TOKEN);

            ExternalCheck.assertPasses(
                    dir, environment, "node", TESTS.resolve("console.test.mjs").toString());
        }
    }

    @Test
    @Tag("interop")
    void itsScriptsAndStylesPassTheLinter() throws Exception {
        ExternalCheck.assertPasses(
                dir, Map.of(), NODE_MODULES.resolve(".bin/biome").toString(), "ci", "--error-on-warnings");
    }
}
