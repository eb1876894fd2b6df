package dev.serai.remote;

import static dev.serai.broker.BrokerException.await;
import static dev.serai.remote.TestSupport.BILLING;
import static dev.serai.remote.TestSupport.MAX_WAIT;
import static dev.serai.remote.TestSupport.TOPIC;
import static dev.serai.remote.TestSupport.billing;
import static dev.serai.remote.TestSupport.eventually;
import static dev.serai.remote.TestSupport.keyed;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.Topic;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.Delivery;
import dev.serai.broker.Subscriber;
import dev.serai.broker.SubscriberOptions;
import dev.serai.broker.internal.memory.MemoryBudget;
import dev.serai.broker.internal.memory.MemoryUse;
import dev.serai.server.grpc.GrpcServer;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("It changes the memory budget of the process")
class RemoteMemoryTest {

    private static final int CAPACITY = 16 << 20;
    private static final int MESSAGES = 40;
    private static final int SIZE = 100_000;

    private final MemoryBudget budget = MemoryBudget.ofProcess();
    private final long capacity = budget.capacity();

    @AfterEach
    void restoreTheBudget() {
        budget.setCapacity(capacity);
    }

    @Test
    void subscribersAskTheServerForNoMoreThanTheirPartOfTheBudget(@TempDir Path folder) throws InterruptedException {
        budget.setCapacity(CAPACITY);
        long before = budget.usage(MemoryUse.DELIVERY).bytes();
        List<String> names = IntStream.range(0, 8).mapToObj(n -> BILLING + n).toList();
        try (Broker served = Brokers.open("memory:");
                GrpcServer server = GrpcServer.start(served, "127.0.0.1", 0);
                Broker client = Brokers.open(
                        "grpc://127.0.0.1:" + server.port(), BrokerOptions.DEFAULTS.withDataDirectory(folder))) {
            await(served.createTopic(Topic.newBuilder().setName(TOPIC).build()));
            names.forEach(name ->
                    await(served.createSubscription(billing().setName(name).build())));
            List<Subscriber> subscribers = names.stream()
                    .map(name -> await(client.subscribe(name, SubscriberOptions.DEFAULTS)))
                    .toList();
            // The stream of the last one opened when there were eight.
            String last = names.get(7);
            int part = CAPACITY / 4 / 8 / SIZE + 1;

            await(served.publish(TOPIC, Collections.nCopies(MESSAGES, keyed("x".repeat(SIZE)))));

            eventually().until(() -> await(served.admin().why(last)).status().inFlight() >= part);
            assertThat(subscribers.get(7).receive(1, MAX_WAIT)).singleElement().satisfies(Delivery::release);
            assertThat(await(served.subscriptionStatus(last)).inFlight()).isEqualTo(part);
            assertThat(budget.usage(MemoryUse.DELIVERY).bytes() - before).isGreaterThan(SIZE);
            for (Subscriber subscriber : subscribers) {
                for (int received = 0; received < MESSAGES; received++) {
                    subscriber.receive(1, MAX_WAIT).get(0).ack();
                }
            }
        }

        assertThat(budget.usage(MemoryUse.DELIVERY).bytes()).isEqualTo(before);
    }
}
