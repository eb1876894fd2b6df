package dev.serai.broker.internal.rules;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.BrokerException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MessageRulesTest {

    @Test
    void needsDataOrAnAttribute() {
        accepts(data(1));
        accepts(attribute("k", ""));
        refuses(data(0).setOrderingKey("key"), "is empty");
    }

    @Test
    void limitsData() {
        accepts(data(10_000_000));
        refuses(data(10_000_001), "10000001 bytes");
    }

    @Test
    void limitsTheNumberOfAttributes() {
        PubsubMessage.Builder message = data(0);
        IntStream.range(0, 100).forEach(i -> message.putAttributes("k" + i, "v"));
        accepts(message);
        refuses(message.putAttributes("more", "v"), "101 attributes");
    }

    @Test
    void limitsTextInBytes() {
        accepts(attribute("é".repeat(128), "😀".repeat(256)).setOrderingKey("あ".repeat(341) + "a"));
        refuses(attribute("é".repeat(128) + "a", "v"), "257 bytes");
        refuses(attribute("note", "😀".repeat(256) + "a"), "'note' has 1025 bytes");
        refuses(data(1).setOrderingKey("あ".repeat(342)), "ordering key has 1026 bytes");
    }

    @Test
    void refusesEmptyAndReservedKeysButNotThoseOfATrace() {
        refuses(attribute("", "v"), "key is empty");
        refuses(attribute("GooGle", "v"), "reserves");
        refuses(attribute("googclient_x-cloud-trace-context", "v"), "reserves");
        accepts(attribute("googclient_traceparent", "v"));
        accepts(attribute("googclient_OpenTelemetrySpanContext", "v"));
        accepts(attribute("googclient_OpenCensusTraceContextKey", "v"));
        accepts(attribute("googclient_OpenCensusTagContextKey", "v"));
    }

    private static PubsubMessage.Builder data(int bytes) {
        return PubsubMessage.newBuilder().setData(ByteString.copyFrom(new byte[bytes]));
    }

    private static PubsubMessage.Builder attribute(String key, String value) {
        return PubsubMessage.newBuilder().putAttributes(key, value);
    }

    private static void accepts(PubsubMessage.Builder message) {
        assertThatCode(() -> MessageRules.check(message.build())).doesNotThrowAnyException();
    }

    private static void refuses(PubsubMessage.Builder message, String reason) {
        assertThatThrownBy(() -> MessageRules.check(message.build()))
                .isInstanceOf(BrokerException.class)
                .hasMessageContaining(reason);
    }
}
