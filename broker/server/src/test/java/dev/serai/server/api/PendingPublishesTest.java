package dev.serai.server.api;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.protobuf.util.Timestamps;
import com.google.pubsub.v1.PubsubMessage;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PendingPublishesTest {

    private static final String TOPIC = "projects/shop/topics/orders";
    private static final Duration MAX_WAIT = Duration.ofMillis(20);
    private static final PubsubMessage NEW =
            PubsubMessage.newBuilder().setPublishTime(Timestamps.MAX_VALUE).build();

    private final PendingPublishes pendingPublishes = new PendingPublishes(MAX_WAIT);

    @Test
    void aStalledConnectionIsNotAwaitedAgain() {
        pendingPublishes.add(TOPIC, CallContext.ofRest(new CompletableFuture<>()));
        pendingPublishes.whenDeliverable(TOPIC, NEW).join();

        pendingPublishes.add(TOPIC, CallContext.ofRest(new CompletableFuture<>()));

        assertThat(pendingPublishes.whenDeliverable(TOPIC, NEW)).isDone();
    }

    @Test
    void aConnectionIsAwaitedAgainOnceItsOverdueResponseIsSent() {
        CompletableFuture<Boolean> stalled = new CompletableFuture<>();
        pendingPublishes.add(TOPIC, CallContext.ofRest(stalled));
        pendingPublishes.whenDeliverable(TOPIC, NEW).join();
        stalled.complete(true);
        pendingPublishes.add(TOPIC, CallContext.ofRest(new CompletableFuture<>()));

        Stopwatch waited = Stopwatch.createStarted();
        pendingPublishes.whenDeliverable(TOPIC, NEW).join();

        assertThat(waited.elapsed()).isGreaterThanOrEqualTo(MAX_WAIT);
    }
}
