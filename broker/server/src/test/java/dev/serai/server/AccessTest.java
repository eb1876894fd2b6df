package dev.serai.server;

import static io.grpc.Status.Code.PERMISSION_DENIED;
import static io.grpc.Status.Code.UNAUTHENTICATED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.pubsub.v1.GetTopicRequest;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.BrokerException;
import dev.serai.server.api.Access;
import dev.serai.server.api.ServerTimeouts;
import dev.serai.server.grpc.GrpcServer;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AccessTest extends ServerFixture {

    private static final String EVERY_ADDRESS = "0.0.0.0";

    @ParameterizedTest
    @ValueSource(strings = {"", " \n"})
    void anAddressThatOthersCanReachNeedsAToken(String blank) {
        assertThatThrownBy(() -> Access.of(EVERY_ADDRESS, blank, false, List.of()))
                .hasMessageContainingAll("SERAI_TOKEN", "--allow-anonymous");
        assertThatThrownBy(() -> GrpcServer.start(broker, EVERY_ADDRESS, 0)).hasMessageContaining("SERAI_TOKEN");
    }

    @Test
    void aTokenIsNeededOnceItIsSet() {
        serve(broker, Access.of("127.0.0.1", "open-sesame\r\n", false, List.of()), ServerTimeouts.DEFAULT);

        assertRefused(UNAUTHENTICATED, () -> getTopic(Map.of())).contains("Bearer");
        assertRefused(UNAUTHENTICATED, () -> getTopic(Map.of("authorization", "Bearer open-sesam")))
                .doesNotContain("sesam");
        assertRefused(UNAUTHENTICATED, () -> getTopic(Map.of("authorization", "Basic  open-sesame")));
        assertThat(getTopic(Map.of("authorization", "bearer open-sesame")).getName())
                .isEqualTo(TOPIC);
    }

    @Test
    void noWebPageMayMakeAGrpcCall() {
        assertRefused(PERMISSION_DENIED, () -> getTopic(Map.of("origin", "https://shop.example")));
    }

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1, localhost:8085, , true",
        "127.0.0.1, [::1]:8085, , true",
        "127.0.0.1, LOCALHOST:8085, http://localhost:8085, true",
        "127.0.0.1, pubsub.shop.example, , true",
        "127.0.0.1, localhost:8085, http://localhost:3000, false",
        "127.0.0.1, localhost:8085, null, false",
        "127.0.0.1, rebound.example:8085, http://rebound.example:8085, false",
        "127.0.0.1, localhost.example:8085, , false",
        "127.0.0.1, localhost:port, , false",
        "127.0.0.1, pubsub:8085, , false",
        "0.0.0.0, pubsub:8085, , true",
        "0.0.0.0, pubsub.shop.svc.cluster.local, , true",
        "0.0.0.0, rebound.example:8085, , false"
    })
    void withoutATokenTheHostAndOriginMustBeTheServersOwn(String address, String host, String origin, boolean allowed) {
        Access access = Access.of(address, null, true, List.of("Pubsub.Shop.Example"));

        BrokerException refusal =
                catchThrowableOfType(BrokerException.class, () -> access.checkHttp(host, origin, null));

        assertThat(refusal == null).isEqualTo(allowed);
    }

    @Test
    void withATokenAnyHostWillDoButNoOtherOrigin() {
        Access access = Access.of(EVERY_ADDRESS, "open-sesame", false, List.of());

        access.checkHttp("pubsub.example", null, "Bearer open-sesame");

        assertThatThrownBy(() -> access.checkHttp("pubsub.example", "https://shop.example", "Bearer open-sesame"))
                .hasMessageContaining("another origin");
    }

    private Topic getTopic(Map<String, String> headers) {
        Metadata metadata = new Metadata();
        headers.forEach((name, value) -> metadata.put(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER), value));
        return publisher
                .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(metadata))
                .getTopic(GetTopicRequest.newBuilder().setTopic(TOPIC).build());
    }
}
