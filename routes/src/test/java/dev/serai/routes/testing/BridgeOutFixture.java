package dev.serai.routes.testing;

import com.google.protobuf.ByteString;
import com.google.pubsub.v1.PubsubMessage;
import dev.serai.broker.admin.SubscriptionStatus;
import dev.serai.routes.bridge.BridgeStatus;
import dev.serai.routes.bridge.Bridges;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Runs the bridge {@link BridgeFixture#BRIDGE} out of the subscription {@code mirror} of {@link BridgeFixture#TOPIC},
 * and publishes to that topic.
 */
public record BridgeOutFixture(BridgeFixture fixture, Path directory) {

    public static final String SUBSCRIPTION = "projects/local/subscriptions/mirror";
    public static final String ORDERED = "enableMessageOrdering: true";

    /** Starts the bridge with this line under {@code to:}, and a bridge named {@code in} for a line under {@code from:}. */
    public void start(String to, String... from) throws Exception {
        startWith(ORDERED, to, from);
    }

    /** As {@link #start}, with these settings of the subscription. */
    public void startWith(String subscription, String to, String... from) throws Exception {
        fixture.startFile(Files.writeString(directory.resolve("serai.yaml"), """
                topics:
                  events:
                    subscriptions:
                      reader: {enableMessageOrdering: true}
                      mirror: {%s}
                  dead: {subscriptions: {triage: {}}}
                bridges:
                  test: {from: {subscription: mirror}, to: {%s}}
                  %s
                """.formatted(
                subscription, to, from.length == 0 ? "" : "in: {from: {" + from[0] + "}, to: {topic: events}}")));
    }

    public static PubsubMessage message(String key, String text) {
        return PubsubMessage.newBuilder()
                .setOrderingKey(key)
                .setData(ByteString.copyFromUtf8(text))
                .build();
    }

    /** Messages that hold the numbers from 0, for a {@link DeliveryCounts}. */
    public static List<PubsubMessage> numbers(int count, int keys) {
        return IntStream.range(0, count)
                .mapToObj(number -> message("key" + number % keys, Integer.toString(number)))
                .toList();
    }

    public static DeliveryCounts countDeliveries(List<PubsubMessage> messages, int total) {
        return DeliveryCounts.of(
                messages, total, message -> Integer.parseInt(message.getData().toStringUtf8()));
    }

    public List<String> publish(List<PubsubMessage> messages) {
        return fixture.broker().publish(BridgeFixture.TOPIC, messages).join();
    }

    public SubscriptionStatus subscription() {
        return fixture.broker().subscriptionStatus(SUBSCRIPTION).join();
    }

    public void awaitAllAcked() {
        BridgeFixture.eventually().until(() -> subscription().backlogMessages() == 0);
    }

    public BridgeStatus status(String bridge) {
        return Bridges.status(fixture.camel()).stream()
                .filter(status -> status.name().equals(bridge))
                .findFirst()
                .orElseThrow();
    }

    /** Waits until each bridge has passed over this many messages that came from the other. */
    public void awaitEchoes(long in, long out) {
        BridgeFixture.eventually()
                .until(() -> status("in").echoes() == in
                        && status(BridgeFixture.BRIDGE).echoes() == out);
        awaitAllAcked();
    }
}
