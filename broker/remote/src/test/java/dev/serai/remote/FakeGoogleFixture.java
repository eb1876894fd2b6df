package dev.serai.remote;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.remote.TestSupport.BILLING;
import static dev.serai.remote.TestSupport.TOPIC;
import static dev.serai.remote.TestSupport.billing;
import static dev.serai.remote.TestSupport.eventually;

import com.google.protobuf.util.Durations;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.RetryPolicy;
import com.google.pubsub.v1.Subscription;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.ManualClock;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.interop.google.FakeGoogle;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** {@code google:} on its stand-in, with the topics {@code orders} and {@code dead}, and a manual clock. */
abstract class FakeGoogleFixture {

    static final String DEAD = "projects/shop/topics/dead";
    static final String TRIAGE = "projects/shop/subscriptions/triage";

    final ManualClock clock = new ManualClock(Instant.EPOCH);
    final FakeGoogle google = new FakeGoogle(clock);
    final Broker broker = google.open(new RemoteBrokerProvider.Google()::open, BrokerOptions.DEFAULTS.withClock(clock));

    @BeforeEach
    final void createTopics() {
        google.create(Topic.newBuilder().setName(TOPIC).build());
        google.create(Topic.newBuilder().setName(DEAD).build());
    }

    @AfterEach
    final void close() {
        broker.close();
        google.close();
    }

    /** With five attempts. */
    static Subscription.Builder deadLettering() {
        return billing().setDeadLetterPolicy(DeadLetterPolicy.newBuilder().setDeadLetterTopic(DEAD));
    }

    static RetryPolicy backoff(int seconds) {
        return RetryPolicy.newBuilder()
                .setMinimumBackoff(Durations.fromSeconds(seconds))
                .setMaximumBackoff(Durations.fromSeconds(seconds))
                .build();
    }

    final void createTriage() {
        google.create(Subscription.newBuilder().setName(TRIAGE).setTopic(DEAD).build());
    }

    final Subscriber consume(Subscription.Builder settings) {
        return consume(settings, 64);
    }

    final Subscriber consume(Subscription.Builder settings, int maxOutstanding) {
        google.create(settings.build());
        return await(broker.subscribe(BILLING, new SubscriberOptions(maxOutstanding, 1 << 20, Duration.ofHours(1))));
    }

    final void publish(String... texts) {
        google.publish(TOPIC, Stream.of(texts).map(TestSupport::keyed).toList());
    }

    /** Waits until the stand-in has all the acks, nacks and renewals that are due now. */
    final void flushAcks() {
        broker.getSubscription(BILLING).exceptionally(denied -> null).join();
    }

    /** In steps that give the broker its chance to renew leases of ten seconds. */
    final void advanceSeconds(int seconds) {
        for (int passed = 0; passed < seconds; passed += 2) {
            flushAcks();
            clock.advance(Duration.ofSeconds(Math.min(2, seconds - passed)));
        }
        flushAcks();
    }

    final void awaitBacklog(String subscription, String... texts) {
        eventually().until(() -> backlog(subscription), List.of(texts)::equals);
    }

    final List<String> backlog(String subscription) {
        return google.backlog(subscription).stream()
                .map(message -> message.getData().toStringUtf8())
                .toList();
    }
}
