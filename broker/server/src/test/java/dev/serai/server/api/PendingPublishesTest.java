package dev.serai.server.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PendingPublishesTest {

    private static final String TOPIC = "projects/shop/topics/orders";
    private static final Duration PATIENCE = Duration.ofMillis(20);
    private static final PubsubMessage NEW =
            PubsubMessage.newBuilder().setPublishTime(Timestamps.MAX_VALUE).build();

    private final PendingPublishes answers = new PendingPublishes(PATIENCE);

    @Test
    void aStalledConnectionIsNotAwaitedAgain() {
        answers.add(TOPIC, CallContext.ofRest());
        answers.whenAnswered(TOPIC, NEW).join();

        answers.add(TOPIC, CallContext.ofRest());

        assertThat(answers.whenAnswered(TOPIC, NEW)).isDone();
    }

    @Test
    void aConnectionIsAwaitedAgainOnceItsOverdueAnswerHasLeft() {
        CallContext stalled = CallContext.ofRest();
        answers.add(TOPIC, stalled);
        answers.whenAnswered(TOPIC, NEW).join();
        stalled.end();
        answers.add(TOPIC, CallContext.ofRest());

        Stopwatch waited = Stopwatch.createStarted();
        answers.whenAnswered(TOPIC, NEW).join();

        assertThat(waited.elapsed()).isGreaterThanOrEqualTo(PATIENCE);
    }
}
