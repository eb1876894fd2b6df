package dev.serai.app;

import static dev.serai.app.AppClients.failure;
import static io.grpc.Status.Code.UNAUTHENTICATED;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.ListTopicsRequest;
import com.google.pubsub.v1.PublisherGrpc;
import com.google.pubsub.v1.Topic;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.Map;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecurityIT {

    private static final String TOKEN = "open-sesame-42";
    private static final String TOPICS = "/v1/projects/shop/topics";
    private static final ListTopicsRequest LIST =
            ListTopicsRequest.newBuilder().setProject("projects/shop").build();

    @TempDir
    Path dir;

    @Test
    void anAddressThatOthersCanReachIsRefusedWithoutAToken() throws Exception {
        try (SeraiProcess serai = new SeraiProcess(dir, "run", "--host", "0.0.0.0", "--port", "0")) {
            assertThat(serai.awaitExit()).isOne();
            assertThat(serai.stderr())
                    .contains("SERAI_TOKEN", "--allow-anonymous")
                    .hasLineCount(1);
        }
    }

    @Test
    void allowAnonymousLetsAnyoneInUnderTheServersNames() throws Exception {
        try (SeraiProcess serai = new SeraiProcess(
                        dir,
                        "run",
                        "--broker",
                        "memory:",
                        "--host",
                        "0.0.0.0",
                        "--port",
                        "0",
                        "--allow-anonymous",
                        "--allow-host",
                        "pubsub.shop.example");
                AppClients clients = new AppClients(serai.awaitPort())) {
            assertThat(clients.rawGet(TOPICS, "pubsub.shop.example")).contains("200 OK");
            assertThat(clients.rawGet(TOPICS, "rebound.example")).contains("403 Forbidden");
        }
    }

    @Test
    void aTokenGuardsAllButProbesAndPublicKeys() throws Exception {
        Map<String, String> environment = Map.of("SERAI_TOKEN", TOKEN);
        try (SeraiProcess serai = new SeraiProcess(dir, environment, "run", "--broker", "memory:", "--port", "0");
                AppClients clients = new AppClients(serai.awaitPort())) {
            var anonymous = PublisherGrpc.newBlockingStub(clients.newChannel());

            assertThat(failure(() -> anonymous.listTopics(LIST)).getCode()).isEqualTo(UNAUTHENTICATED);
            assertThat(clients.get(TOPICS).statusCode()).isEqualTo(401);
            assertThat(clients.get("/q/metrics").statusCode()).isEqualTo(401);
            assertThat(clients.rawGet("/q/health/../metrics", "localhost")).contains("401 Unauthorized");
            assertThat(clients.send("GET", TOPICS, "", "Authorization", "Bearer " + TOKEN)
                            .statusCode())
                    .isEqualTo(200);
            assertThat(clients.get("/q/health/ready").statusCode()).isEqualTo(200);
            assertThat(clients.get("/.well-known/jwks.json").statusCode()).isEqualTo(200);
            assertThat(serai.stdout() + serai.stderr()).doesNotContain(TOKEN);
        }
    }

    @Test
    void tlsCanBeTheOnlyWayIn() throws Exception {
        Path keys = selfSignedKeys();
        Map<String, String> environment = Map.of(
                "SERAI_TOKEN", TOKEN,
                "QUARKUS_HTTP_SSL_CERTIFICATE_KEY_STORE_FILE", keys.toString(),
                "QUARKUS_HTTP_SSL_CERTIFICATE_KEY_STORE_PASSWORD", "changeit",
                "QUARKUS_HTTP_SSL_PORT", "0",
                "QUARKUS_HTTP_INSECURE_REQUESTS", "disabled");
        try (SeraiProcess serai = new SeraiProcess(dir, environment, "run", "--broker", "memory:", "--port", "0")) {
            serai.awaitOutput(
                    "Serving Pub/Sub with TLS on port " + serai.awaitPort(),
                    "Ready, with health at https://127.0.0.1:");

            assertThat(createTopicOverTls(serai, keys)).isEqualTo("projects/shop/topics/secure");
            assertTheCommandLineGetsIn(serai, keys);
        }
    }

    private void assertTheCommandLineGetsIn(SeraiProcess serai, Path keys) throws Exception {
        byte[] certificate = KeyStore.getInstance(keys.toFile(), "changeit".toCharArray())
                .getCertificate("mykey")
                .getEncoded();
        Files.writeString(
                dir.resolve("server.pem"),
                "-----BEGIN CERTIFICATE-----\n" + Base64.getMimeEncoder().encodeToString(certificate)
                        + "\n-----END CERTIFICATE-----\n");
        String address = "127.0.0.1:" + serai.awaitPort();

        assertThat(listTopics(TOKEN, "grpcs://" + address, "--trust=server.pem"))
                .isEqualTo("secure\n");
        assertThat(listTopics("", "grpcs://" + address, "--trust=server.pem")).contains("set SERAI_TOKEN");
        assertThat(listTopics(TOKEN, "grpcs://" + address, "--json")).contains("is not trusted", "--trust");
        assertThat(listTopics(TOKEN, address, "--json")).contains("without TLS");
    }

    private String listTopics(String token, String server, String option) throws Exception {
        Map<String, String> environment = Map.of("SERAI_TOKEN", token, "PUBSUB_EMULATOR_HOST", server);
        try (SeraiProcess client = new SeraiProcess(dir, environment, "topics", "list", "--project=shop", option)) {
            client.awaitExit();
            return client.stdout() + client.stderr();
        }
    }

    private static String createTopicOverTls(SeraiProcess serai, Path keys) throws Exception {
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(KeyStore.getInstance(keys.toFile(), "changeit".toCharArray()));
        Metadata token = new Metadata();
        token.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + TOKEN);
        ManagedChannel channel = Grpc.newChannelBuilderForAddress(
                        "127.0.0.1",
                        serai.awaitPort(),
                        TlsChannelCredentials.newBuilder()
                                .trustManager(trust.getTrustManagers())
                                .build())
                .intercept(MetadataUtils.newAttachHeadersInterceptor(token))
                .build();
        try {
            return PublisherGrpc.newBlockingStub(channel)
                    .createTopic(Topic.newBuilder()
                            .setName("projects/shop/topics/secure")
                            .build())
                    .getName();
        } finally {
            channel.shutdownNow();
        }
    }

    private Path selfSignedKeys() throws Exception {
        Process process = new ProcessBuilder(
                        Jdk.program("keytool"),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=localhost",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-keystore",
                        "keys.p12",
                        "-storepass",
                        "changeit")
                .directory(dir.toFile())
                .start();
        assertThat(process.waitFor()).isZero();
        return dir.resolve("keys.p12");
    }
}
