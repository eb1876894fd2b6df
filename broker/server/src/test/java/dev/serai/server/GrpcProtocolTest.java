package dev.serai.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import com.google.pubsub.v1.GetTopicRequest;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.server.api.Access;
import dev.serai.server.api.ServerTimeouts;
import io.grpc.Status;
import org.apache.hc.client5.http.async.methods.SimpleRequestBuilder;
import org.apache.hc.client5.http.impl.async.HttpAsyncClients;
import org.apache.hc.core5.http.ContentType;
import org.junit.jupiter.api.Test;

/** What the server of the {@code listen} option owes to gRPC's protocol, whatever the method. */
class GrpcProtocolTest extends ServerFixture {

    @Test
    void aRestPublishDoesNotSeemToSucceed() throws Exception {
        try (var http2 = HttpAsyncClients.createHttp2Default()) {
            http2.start();
            var publish = SimpleRequestBuilder.post("http://127.0.0.1:" + server.port() + "/v1/" + TOPIC + ":publish")
                    .setBody("{}", ContentType.APPLICATION_JSON)
                    .build();

            var response = http2.execute(publish, null).get();

            assertThat(response.getCode()).isEqualTo(415);
            assertThat(response.getBodyText()).contains("only gRPC");
        }
    }

    @Test
    void anErrorWhoseTextIsCutWithinACharacterStillArrives() {
        String emoji = "\uD83D\uDE00";
        Broker wordy = Reflection.newProxy(Broker.class, (proxy, method, arguments) -> {
            if (method.getName().equals("getTopic")) {
                throw new BrokerException(Code.INVALID_ARGUMENT, emoji.repeat(500));
            }
            return method.invoke(broker, arguments);
        });
        serve(wordy, Access.loopback(), ServerTimeouts.DEFAULT);

        assertRefused(
                        Status.Code.INVALID_ARGUMENT,
                        () -> publisher.getTopic(
                                GetTopicRequest.newBuilder().setTopic(TOPIC).build()))
                .startsWith(emoji)
                .endsWith("...");
    }
}
