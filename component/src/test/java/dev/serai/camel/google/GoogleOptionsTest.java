package dev.serai.camel.google;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.camel.PubsubComponent;
import dev.serai.camel.testing.RouteTestSupport;
import dev.serai.interop.google.FakeGoogle;
import dev.serai.interop.google.LoopbackTls;
import dev.serai.server.grpc.GrpcServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.spi.ComponentCustomizer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The options of camel-google-pubsub that name an account or a server. */
class GoogleOptionsTest extends RouteTestSupport {

    @TempDir
    static Path keys;

    private static String asAnn;
    private static String asBob;

    private final FakeGoogle google = new FakeGoogle(clock);

    @BeforeAll
    static void writeKeys() throws IOException, GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
        generator.initialize(2048);
        String key = Base64.getEncoder()
                .encodeToString(generator.generateKeyPair().getPrivate().getEncoded());
        for (String name : List.of("ann", "bob")) {
            Files.writeString(keys.resolve(name), """
                    {"type": "service_account", "client_id": "1", "client_email": "%s@shop.example",
                     "private_key_id": "1", "token_uri": "https://127.0.0.1:1/token",
                     "private_key": "-----BEGIN PRIVATE KEY-----\\n%s\\n-----END PRIVATE KEY-----\\n"}
                    """.formatted(name, key));
        }
        asAnn = "serviceAccountKey=file:" + keys.resolve("ann");
        asBob = "serviceAccountKey=file:" + keys.resolve("bob");
    }

    @BeforeEach
    void provideOrders() {
        google.create(Topic.newBuilder().setName(topic("orders")).build());
        google.create(Subscription.newBuilder()
                .setName(subscription("billing"))
                .setTopic(topic("orders"))
                .build());
        component().setBrokerInstance(null);
    }

    @AfterEach
    void stopGoogle() {
        camel.stop();
        google.close();
    }

    private void useGoogle(PubsubComponent component) {
        component.setBroker("google://" + google.endpoint());
        component.setTrustedCertificates(LoopbackTls.SHARED.certificate().toString());
    }

    private void sendOrderTo(String uri) throws Exception {
        start(r -> r.from("direct:in").to(uri));
        template().sendBody("direct:in", "order");
    }

    private void assertOnlyCallerIs(String name) {
        assertThat(google.backlog(subscription("billing"))).hasSize(1);
        assertThat(google.faults().authorizations()).isNotEmpty().allSatisfy(header -> {
            String claims = Splitter.on('.').splitToList(header).get(1);
            assertThat(new String(Base64.getUrlDecoder().decode(claims), UTF_8)).contains(name + "@shop.example");
        });
    }

    @Test
    void aUrisKeyIsTheAccount() throws Exception {
        useGoogle(component());
        sendOrderTo("pubsub:orders?" + asAnn + "&pubsubEndpoint=" + google.endpoint());

        assertOnlyCallerIs("ann");
    }

    @Test
    void theComponentsKeyIsThatOfEveryUri() throws Exception {
        useGoogle(component());
        component().setServiceAccountKey("file:" + keys.resolve("bob"));
        sendOrderTo("pubsub:orders");

        assertOnlyCallerIs("bob");
    }

    @Test
    void aKeyIsFoundInADynamicUriOfARouteThatIsAddedToARunningContext() throws Exception {
        camel.removeComponent("pubsub");
        camel.getRegistry().bind("google", ComponentCustomizer.forType(PubsubComponent.class, this::useGoogle));
        camel.start();
        start(r -> r.from("direct:in").toD("pubsub:${body}?" + asAnn));
        template().sendBody("direct:in", "orders");

        assertOnlyCallerIs("ann");
    }

    @Test
    void withoutAuthenticatingNoCredentialsAreSent() throws Exception {
        useGoogle(component());
        sendOrderTo("pubsub:orders?authenticate=false&" + asAnn);

        assertThat(google.backlog(subscription("billing"))).hasSize(1);
        assertThat(google.faults().authorizations()).isEmpty();
    }

    @Test
    void theComponentsEndpointIsAnEmulatorWithoutTls() throws Exception {
        subscribe("billing", "orders");
        try (GrpcServer emulator = GrpcServer.start(broker, "127.0.0.1", 0)) {
            component().setBroker("google://127.0.0.1:" + emulator.port());
            component().setEndpoint("127.0.0.1:" + emulator.port());
            sendOrderTo("pubsub:orders?" + asAnn);
            camel.stop();
        }

        assertThat(status("billing").backlogMessages()).isEqualTo(1);
    }

    @Test
    void aServerInAnOptionReplacesGooglesOwn() {
        GoogleOptions regional = new GoogleOptions();
        regional.takeUriOptions("pubsub:orders", new HashMap<>(Map.of("pubsubEndpoint", "europe.example:443")));
        regional.takeUriOptions("pubsub:billing", new HashMap<>());
        GoogleOptions emulated = new GoogleOptions();
        emulated.setComponentOption("endpoint", "localhost:8085");

        assertThat(regional.target("google:?timeout=5s").uri()).isEqualTo("google://europe.example:443?timeout=5s");
        assertThat(regional.target("google://europe.example").uri()).isEqualTo("google://europe.example:443");
        assertThat(emulated.target("google:").uri()).isEqualTo("grpc://localhost:8085");
    }

    @ParameterizedTest
    @ValueSource(strings = {"serviceAccountKey=key.json", "pubsubEndpoint=127.0.0.1:1", "authenticate=false"})
    void withNoBrokerAUrisOptionStopsTheStart(String option) {
        assertThat(refusal(() -> sendOrderTo("pubsub:orders?" + option)))
                .contains(option.substring(0, option.indexOf('=')), "pubsub:orders", "broker=google:");
    }

    @Test
    void soDoesOneOfTheComponent() {
        component().setEndpoint("127.0.0.1:1");

        assertThat(refusal(camel::start)).contains("endpoint", "the component", "broker=google:");
    }

    @Test
    void anotherBrokerThatWasChosenIsUsed() throws Exception {
        component().setBroker("memory:");
        start(r -> r.from(BILLING + "&serviceAccountKey=missing.json").process(record));
        template().sendBody("pubsub:orders?authenticate=false", "order");

        assertThat(body(next())).isEqualTo("order");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "?authenticate=false", "?serviceAccountKey=other.json"})
    void urisThatNameDifferentAccountsStopTheStart(String other) {
        useGoogle(component());

        assertThat(refusal(() -> start(r -> r.from("pubsub:billing?" + asAnn).to("pubsub:orders" + other))))
                .contains("different accounts", "pubsub:billing", "pubsub:orders");
    }

    @Test
    void soDoDifferentServers() {
        useGoogle(component());

        assertThat(refusal(() -> sendOrderTo("pubsub:orders?pubsubEndpoint=127.0.0.1:1&" + asAnn)))
                .contains("different servers", google.endpoint(), "127.0.0.1:1");
    }

    @Test
    void aLaterUriWithAnotherAccountIsRefused() throws Exception {
        useGoogle(component());
        sendOrderTo("pubsub:orders?" + asAnn);

        assertThat(refusal(() -> template().sendBody("pubsub:orders?" + asBob, "order")))
                .contains("different accounts");
        assertOnlyCallerIs("ann");
    }

    @Test
    void aKeyThatCannotBeUsedIsNamedAndNotShown() throws IOException {
        useGoogle(component());
        Path broken = Files.writeString(keys.resolve("broken"), "{\"private_key\": hunter2}");

        assertThat(refusal(() -> sendOrderTo("pubsub:orders?serviceAccountKey=file:" + broken)))
                .contains("serviceAccountKey")
                .doesNotContain("hunter2");
    }
}
