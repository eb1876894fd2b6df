package dev.serai.remote;

import static dev.serai.remote.Orders.PATIENCE;
import static dev.serai.remote.Orders.TOPIC;
import static dev.serai.remote.Orders.failureOf;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PublishResponse;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.BrokerOptions;
import io.grpc.InsecureServerCredentials;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a request that has used up its timeout does to the publishes of other keys, which wait for their turn. */
class OutboxTest {

    private static final PublishResponse STORED =
            PublishResponse.newBuilder().addMessageIds("1").build();

    private final List<CompletableFuture<PublishResponse>> requests = new ArrayList<>();
    private final BrokerException timeout = new BrokerException(Code.DEADLINE_EXCEEDED, "No answer.");
    private ScriptedCloud cloud;
    private Connection connection;
    private CompletableFuture<List<String>> last;

    @BeforeEach
    void publishMoreKeysThanCanGoAtOnce() throws IOException {
        cloud = new ScriptedCloud(InsecureServerCredentials.create());
        connection = cloud.connectAsGoogle(BrokerOptions.DEFAULTS);
        Outbox outbox = new Outbox(connection, request -> {
            CompletableFuture<PublishResponse> answer = new CompletableFuture<>();
            requests.add(answer);
            return answer;
        });
        IntStream.range(0, 66)
                .mapToObj(n ->
                        Orders.keyed("A").toBuilder().setOrderingKey("k" + n).build())
                .forEach(message -> last = outbox.publish(TOPIC, List.of(message)));
    }

    @AfterEach
    void close() {
        connection.close();
        cloud.close();
    }

    @Test
    void theyGoOnIfTheServerHasAnsweredOthersMeanwhile() {
        requests.get(1).complete(STORED);

        requests.get(0).completeExceptionally(timeout);

        assertThat(requests).hasSize(66);
        requests.get(65).complete(STORED);
        assertThat(last).succeedsWithin(PATIENCE);
    }

    @Test
    void theyFailWithItInAnOutage() {
        requests.get(0).completeExceptionally(timeout);

        assertThat(failureOf(last).code()).isEqualTo(Code.DEADLINE_EXCEEDED);
    }
}
