package dev.serai.remote;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.remote.TestSupport.BILLING;
import static dev.serai.remote.TestSupport.MAX_WAIT;
import static dev.serai.remote.TestSupport.TOPIC;
import static dev.serai.remote.TestSupport.billing;
import static dev.serai.remote.TestSupport.failureOf;
import static dev.serai.remote.TestSupport.keyed;
import static dev.serai.remote.TestSupport.next;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.Reflection;
import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerClock;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.admin.BrokerHealth;
import dev.serai.server.grpc.GrpcServer;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("Awaitility fails any test that waits while a thread dies")
class TimerErrorTest {

    @Test
    void anErrorInTheTaskThatRenewsLeasesFailsHealthCallsAndSubscribers(@TempDir Path folder)
            throws InterruptedException {
        AtomicBoolean failing = new AtomicBoolean();
        BrokerClock clock = Reflection.newProxy(BrokerClock.class, (proxy, method, arguments) -> {
            if (Thread.currentThread().getName().equals("serai-remote") && failing.getAndSet(false)) {
                throw new OutOfMemoryError("no room");
            }
            return method.invoke(BrokerClock.SYSTEM, arguments);
        });
        try (Broker served = Brokers.open("memory:");
                GrpcServer server = GrpcServer.start(served, "127.0.0.1", 0);
                Broker client = Brokers.open(
                        "grpc://127.0.0.1:" + server.port(),
                        BrokerOptions.DEFAULTS.withDataDirectory(folder).withClock(clock))) {
            await(served.createTopic(Topic.newBuilder().setName(TOPIC).build()));
            await(served.createSubscription(billing().build()));
            Subscriber subscriber = await(client.subscribe(BILLING, SubscriberOptions.DEFAULTS));
            await(client.publish(TOPIC, List.of(keyed("running"))));
            next(subscriber, "running");

            failing.set(true);

            assertThatThrownBy(() -> subscriber.receive(1, MAX_WAIT)).hasMessageContaining("no room");
            assertThat(failureOf(client.publish(TOPIC, List.of(keyed("late"))))).hasMessageContaining("no room");
            assertThat(client.health().state()).isEqualTo(BrokerHealth.State.DOWN);
            assertThat(client.health().detail()).contains("no room");
        }
    }
}
