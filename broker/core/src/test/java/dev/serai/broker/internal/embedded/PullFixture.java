package dev.serai.broker.internal.embedded;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.broker.Pulls;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Short ways to drive the subscription {@code billing} as a client in another process would. */
abstract class PullFixture extends BrokerFixture {

    static final Duration DEADLINE = ofSeconds(30);

    Pulls.Stream stream() {
        return stream(Long.MAX_VALUE);
    }

    Pulls.Stream stream(long maxOutstandingMessages) {
        return await(broker.pulls().open(subscription("billing"), maxOutstandingMessages, Long.MAX_VALUE));
    }

    static CompletableFuture<List<ReceivedMessage>> awaitNext(Pulls.Stream stream) {
        return stream.next(1_000, Long.MAX_VALUE, DEADLINE, true);
    }

    /** Asserts what the stream can have now. */
    static List<ReceivedMessage> next(Pulls.Stream stream, String... expected) {
        List<ReceivedMessage> batch = await(stream.next(1_000, Long.MAX_VALUE, DEADLINE, false));
        assertThat(batch)
                .extracting(received -> received.getMessage().getData().toStringUtf8())
                .containsExactly(expected);
        return batch;
    }

    Set<String> ack(ReceivedMessage... messages) {
        return await(broker.pulls().acknowledge(subscription("billing"), idsOf(messages)));
    }

    Set<String> modify(Duration deadline, ReceivedMessage... messages) {
        return await(broker.pulls().modifyAckDeadline(subscription("billing"), idsOf(messages), deadline));
    }

    private static List<String> idsOf(ReceivedMessage... messages) {
        return Stream.of(messages).map(ReceivedMessage::getAckId).toList();
    }
}
