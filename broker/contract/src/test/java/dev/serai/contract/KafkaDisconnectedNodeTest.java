package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.Delivery;
import dev.serai.broker.Leadership;
import dev.serai.broker.Subscriber;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node is cut off from Kafka for longer than its session and its timeout, and then comes back. */
@Order(1)
@ResourceLock(SharedKafka.PROXY)
class KafkaDisconnectedNodeTest extends KafkaFixture {

    private static final int KEYS = 20;

    private final Map<String, Integer> next = new HashMap<>();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anotherNodeTakesOverAndTheFirstWorksAgainOnceItIsBack(boolean lossy) throws Exception {
        create(named("billing").setEnableMessageOrdering(true));
        createTopic("unread");
        Broker other = node();
        Broker disconnected = proxiedNode("&timeout=4s");
        Subscriber atDisconnected = subscribeAt(disconnected);
        publishRounds(broker, 0, 10);
        consume(atDisconnected, 3);
        eventually(() -> statusAt(other).backlogMessages() == 7 * KEYS);
        List<Delivery> running = take(atDisconnected, KEYS / 2);
        Leadership term = await(disconnected.lead("reader"));
        await(term.state().write(List.of(put("checkpoint", "first"))));
        await(disconnected.publish(topic("unread"), messages("before")));

        SharedKafka.proxy().cut();
        CompletableFuture<?> written =
                CompletableFuture.supplyAsync(() -> await(disconnected.state().write(List.of(put("doubtful", "")))));
        CompletableFuture<?> published =
                CompletableFuture.supplyAsync(() -> await(disconnected.publish(topic("unread"), messages("doubtful"))));
        CompletableFuture<Leadership> successor = other.lead("reader");
        Subscriber atOther = subscribeAt(other);

        eventually(() -> !isUp(disconnected));
        assertThat(receive(atDisconnected, KEYS, ofMillis(10))).isEmpty();
        consume(atOther, 10);
        await(await(successor).state().write(List.of(put("checkpoint", "second"))));
        assertThat(term.ended()).succeedsWithin(TIMEOUT);
        refusal(Code.UNAVAILABLE, published);
        refusal(Code.UNAVAILABLE, written);
        running.forEach(delivery -> delivery.nack("too late"));
        other.close();

        if (lossy) {
            SharedKafka.proxy().restoreWithLosses();
        } else {
            SharedKafka.proxy().restore();
        }

        eventually(() -> isUp(disconnected));
        refusal(Code.ABORTED, term.state().write(List.of(put("checkpoint", "stale"))));
        publishRounds(disconnected, 10, 15);
        consume(atDisconnected, 15);
        eventually(() -> status("billing").backlogMessages() == 0);
        assertThat(await(await(disconnected.lead("reader")).state().get("checkpoint")))
                .contains(ByteString.copyFromUtf8("second"));
        await(disconnected.state().write(List.of(put("later", ""))));
        await(disconnected.createTopic(topicNamed("later").build()));
    }

    private static void publishRounds(Broker node, int from, int to) {
        await(node.publish(
                topic("orders"),
                IntStream.range(from * KEYS, to * KEYS)
                        .mapToObj(n -> message("" + n / KEYS)
                                .setOrderingKey("k" + n % KEYS)
                                .build())
                        .toList()));
    }

    /** Acks each key's messages up to a round. Each must come once and in order, and none may have cost an attempt. */
    private void consume(Subscriber subscriber, int rounds) {
        List<Delivery> early = new ArrayList<>();
        while (next.values().stream().mapToInt(count -> count).sum() < rounds * KEYS) {
            Delivery delivery = take(subscriber, 1).get(0);
            assertThat(delivery.attempt()).isOne();
            if (Integer.parseInt(text(delivery)) < rounds) {
                ackInOrder(delivery, next);
            } else {
                early.add(delivery);
            }
        }
        early.forEach(Delivery::release);
    }
}
