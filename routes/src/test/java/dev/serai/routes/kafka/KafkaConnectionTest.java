package dev.serai.routes.kafka;

import static dev.serai.routes.testing.BridgeFixture.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.routes.bridge.BridgeStatus.State;
import java.util.List;
import org.apache.camel.builder.TemplatedRouteBuilder;
import org.junit.jupiter.api.Test;

/** Logging in to Kafka, and closing the clients. */
class KafkaConnectionTest extends KafkaBridgeCase {

    @Test
    void itLogsInOverSaslAndShowsARefusalWithoutThePassword() throws Exception {
        kafka.create(topic, 1);
        kafka.send(topic, 0, "guarded");

        bridge.start(overSasl("wrong-battery"));
        assertThat(awaitProblem("Authentication failed").problem()).doesNotContain("wrong-battery");
        bridge.start(overSasl(KafkaPeer.PASSWORD));

        assertThat(takeLast(1, 0)).containsExactly("guarded");
    }

    @Test
    void theTemplateTakesKafkasOwnPropertyNames() throws Exception {
        kafka.create(topic, 1);
        kafka.send(topic, 0, "templated");
        bridge.start(kafka.source("topic: unused"));

        TemplatedRouteBuilder.builder(bridge.camel(), "kafka-to-pubsub")
                .parameter("name", "templated")
                .parameter("brokers", kafka.saslAddress())
                .parameter("topic", topic)
                .parameter("toTopic", "events")
                .parameter("options.security.protocol", "SASL_PLAINTEXT")
                .parameter("options.sasl.mechanism", "PLAIN")
                .parameter("options.sasl.jaas.config", login(KafkaPeer.PASSWORD))
                .add();

        assertThat(bridge.takeText(1)).containsExactly("templated");
    }

    @Test
    void aTruststoreIsFoundBesideTheFile() throws Exception {
        start("options: {securityProtocol: ssl, sslTruststoreLocation: absent.p12}");

        awaitProblem(directory.resolve("absent.p12").toString());
    }

    @Test
    void aStoppedBridgeLeavesNoClientBehind() throws Exception {
        kafka.create(topic, 1);
        start("options: {clientId: short-lived}");
        bridge.awaitState(State.RUNNING);
        assertThat(threadNames()).anyMatch(name -> name.contains("short-lived"));

        bridge.stop();

        eventually().untilAsserted(() -> assertThat(threadNames()).noneMatch(name -> name.contains("short-lived")));
    }

    private static List<String> threadNames() {
        return Thread.getAllStackTraces().keySet().stream().map(Thread::getName).toList();
    }

    private String overSasl(String password) {
        return kafka.source(
                kafka.saslAddress(),
                "topic: %s, options: {saslMechanism: PLAIN, saslJaasConfig: '%s', securityProtocol: SASL_PLAINTEXT}"
                        .formatted(topic, login(password)));
    }

    private static String login(String password) {
        return "%s required username=\"%s\" password=\"%s\";"
                .formatted(KafkaPeer.LOGIN_MODULE, KafkaPeer.USER, password);
    }
}
