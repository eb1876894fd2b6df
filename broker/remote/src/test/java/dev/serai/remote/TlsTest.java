package dev.serai.remote;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.remote.TestSupport.BILLING;
import static dev.serai.remote.TestSupport.billing;
import static dev.serai.remote.TestSupport.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.interop.google.LoopbackTls;
import io.grpc.InsecureServerCredentials;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsTest {

    @TempDir
    Path folder;

    @Test
    void trustsTheGivenCertificatesAndNoOthers() throws IOException {
        Path pem = LoopbackTls.SHARED.certificate();
        BrokerOptions options = BrokerOptions.DEFAULTS.withToken("a-serai-token");

        try (ScriptedServer server = new ScriptedServer(LoopbackTls.SHARED.server());
                Broker trusting =
                        Brokers.open("grpcs://127.0.0.1:" + server.port(), options.withTrustedCertificates(pem));
                Broker wary = Brokers.open("grpcs://127.0.0.1:" + server.port() + "?timeout=500ms", options)) {
            server.settings = billing().build();

            assertThat(await(trusting.getSubscription(BILLING)).getName()).isEqualTo(BILLING);
            assertThat(failureOf(wary.getSubscription(BILLING))).hasMessageContaining("is not available");
            assertThat(server.methods).hasSize(1);
            assertThat(server.authorizations).containsExactly("Bearer a-serai-token");
        }
    }

    @Test
    void refusesCertificatesThatItCannotUse() throws IOException {
        BrokerOptions options =
                BrokerOptions.DEFAULTS.withTrustedCertificates(Files.writeString(folder.resolve("empty.pem"), ""));

        try (ScriptedServer server = new ScriptedServer(InsecureServerCredentials.create())) {
            assertThatThrownBy(() -> Brokers.open("grpcs://127.0.0.1:" + server.port(), options))
                    .hasMessageContaining("empty.pem");
            assertThatThrownBy(() -> Brokers.open("grpc://127.0.0.1:" + server.port(), options))
                    .hasMessageContaining("use grpcs://");
        }
    }
}
