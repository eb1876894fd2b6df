package dev.serai.routes.testing;

import static dev.serai.broker.BrokerException.await;

import com.google.protobuf.FieldMask;
import com.google.pubsub.v1.DeadLetterPolicy;
import com.google.pubsub.v1.PubsubMessage;
import com.google.pubsub.v1.Subscription;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.server.grpc.GrpcServer;
import java.util.List;

/** A Serai on a loopback port, with one ordered subscription, that stands in for Google Cloud Pub/Sub. */
public final class SecondSerai implements AutoCloseable {

    public static final String SUBSCRIPTION = "projects/cloud/subscriptions/outbound";

    private static final String TOPIC = "projects/cloud/topics/happenings";

    private final Broker broker = Brokers.open("memory:");
    private GrpcServer server = GrpcServer.start(broker, "127.0.0.1", Ports.free());

    public SecondSerai() {
        Subscription ordered = Subscription.newBuilder()
                .setName(SUBSCRIPTION)
                .setTopic(TOPIC)
                .setEnableMessageOrdering(true)
                .setDeadLetterPolicy(DeadLetterPolicy.newBuilder()
                        .setDeadLetterTopic(TOPIC + "-dead")
                        .setMaxDeliveryAttempts(100))
                .build();
        Topology.empty()
                .withSubscription(ordered, FieldMask.getDefaultInstance(), "the test")
                .applyTo(broker);
    }

    /** The connection options that reach it, in YAML. */
    public String options() {
        return "{endpoint: '127.0.0.1:" + server.port() + "'}";
    }

    public int port() {
        return server.port();
    }

    public Broker broker() {
        return broker;
    }

    public List<String> publish(List<PubsubMessage> messages) {
        return await(broker.publish(TOPIC, messages));
    }

    public SubscriptionStatus status() {
        return await(broker.subscriptionStatus(SUBSCRIPTION));
    }

    public void awaitAllAcked() {
        BridgeFixture.eventually().until(() -> status().backlogMessages() == 0);
    }

    public void goDown() {
        server.close();
    }

    public void comeBack() {
        server = GrpcServer.start(broker, "127.0.0.1", server.port());
    }

    @Override
    public void close() {
        server.close();
        broker.close();
    }
}
