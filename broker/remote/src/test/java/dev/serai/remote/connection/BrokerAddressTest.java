package dev.serai.remote.connection;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BrokerAddressTest {

    @ParameterizedTest
    @CsvSource({
        "GRPC, //localhost, grpc://localhost:8085, 60000",
        "GRPC, //[::1]:9000/, grpc://[::1]:9000, 60000",
        "GRPCS, //serai.example?timeout=5s, grpcs://serai.example:443, 5000",
        "GOOGLE, '', google://pubsub.googleapis.com:443, 60000",
        "GOOGLE, ?timeout=250ms, google://pubsub.googleapis.com:443, 250"
    })
    void fillsInThePortAndTheTimeout(BrokerAddress.Scheme scheme, String location, String address, long timeoutMillis) {
        BrokerAddress parsed = BrokerAddress.parse(scheme, location);

        assertThat(parsed).hasToString(address);
        assertThat(parsed.timeout()).isEqualTo(ofMillis(timeoutMillis));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "localhost:1",
                "//:1",
                "//h:99999",
                "//h:1/path",
                "//ann:hunter2@h:1",
                "//h?token=hunter2",
                "//h?timeout=0s"
            })
    void refusesAnythingElseWithoutRepeatingIt(String location) {
        assertThatThrownBy(() -> BrokerAddress.parse(BrokerAddress.Scheme.GRPC, location))
                .hasMessageContaining("grpc://HOST:PORT")
                .hasMessageNotContaining("hunter2");
    }
}
