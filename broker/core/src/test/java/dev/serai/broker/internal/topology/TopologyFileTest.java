package dev.serai.broker.internal.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.serai.broker.BrokerException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class TopologyFileTest {

    private static final String BILLING = "topics:\n  orders:\n    subscriptions:\n      billing:\n        ";

    @TempDir
    Path dir;

    static List<Arguments> mistakes() {
        return List.of(
                arguments("topcs:", "1:1", "Unknown key 'topcs'. Did you mean 'topics'?"),
                arguments("orders:", "1:1", "The keys here are project, topics"),
                arguments("project: my shop", "1:1", "project id 'my shop'"),
                arguments("topics: [orders]", "1:1", "not a list"),
                arguments("topics:\n  eu:", "2:3", "3 to 255 characters"),
                arguments("topics:\n  orders:\n  projects/local/topics/orders:", "3:3", "already declared"),
                arguments("topics:\n  orders:\n    subscription:", "3:5", "Did you mean 'subscriptions'?"),
                arguments("topics:\n  orders:\n    billing:", "3:5", "Check its indentation"),
                arguments("topics:\n  orders:\n    kmsKeyName: key", "3:5", "does not support kmsKeyName"),
                arguments(BILLING + "\n  other:\n    subscriptions: {billing: }", "7:21", "belongs to one topic"),
                arguments(BILLING + "ackDeadline: 30", "5:9", "Did you mean 'ackDeadlineSeconds'?"),
                arguments(BILLING + "retry_polcy:", "5:9", "Did you mean 'retry_policy'?"),
                arguments(BILLING + "retryPolicy: {minBackoff: 1s}", "5:23", "are minimumBackoff, maximumBackoff"),
                arguments(BILLING + "ackDeadlineSeconds: 30s", "5:9", "a whole number, such as 30, not '30s'"),
                arguments(BILLING + "ackDeadlineSeconds: 5", "5:9", "from 10 to 600"),
                arguments(BILLING + "ackDeadlineSeconds:", "5:9", "has no value"),
                arguments(BILLING + "{ackDeadlineSeconds: 10, ack_deadline_seconds: 20}", "5:34", "other spelling"),
                arguments(BILLING + "enableMessageOrdering: yes", "5:9", "true or false"),
                arguments(BILLING + "retryPolicy: {minimumBackoff: 10}", "5:23", "a duration with its unit"),
                arguments(BILLING + "retryPolicy: {minimumBackoff: 1min}", "5:23", "a duration with its unit"),
                arguments(BILLING + "retryPolicy: 10s", "5:9", "not a single value"),
                arguments(BILLING + "messageRetentionDuration: 32d", "5:9", "10 minutes to 31 days"),
                arguments(BILLING + "filter: attributes.country = JP", "5:9", "position 22"),
                arguments(BILLING + "topic: other", "5:9", "remove this line"),
                arguments(BILLING + "pushConfig: {pushEndpoint: 'localhost:80'}", "5:9", "pushConfig.pushEndpoint"),
                arguments("schemas:\n  order: {type: AVRO, definition: '{'}", "2:3", "AVRO definition is not valid"),
                arguments("topics:\n  orders:\n    schemaSettings: {schema: order}", "3:5", "JSON or BINARY"),
                arguments(BILLING + "messageTransforms: [{}]", "5:9", "does not support messageTransforms"),
                arguments(BILLING + "deadLetterPolicy: {deadLetterTopic: orders}", "5:9", "own topic"),
                arguments(
                        BILLING + "deadLetterPolicy: {deadLetterTopic: rejcted}\n  rejected:",
                        "5:28",
                        "not declared: add it under 'topics'. Did you mean 'rejected'?"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("mistakes")
    void namesThePositionAndTheFix(String text, String place, String fix) throws IOException {
        Path file = Files.writeString(dir.resolve("serai.yaml"), text);

        assertThatThrownBy(() -> Topology.read(file))
                .isInstanceOf(BrokerException.class)
                .hasMessageStartingWith(file + ":" + place + ": ")
                .hasMessageContaining(fix);
    }

    @Test
    void doesNotRepeatASecretThatWasPutInTheWrongPlace() throws IOException {
        Files.writeString(dir.resolve("key"), "swordfish-42\n");
        Path file = Files.writeString(dir.resolve("serai.yaml"), BILLING + "ackDeadlineSeconds: ${file:key}");

        assertThatThrownBy(() -> Topology.read(file)).hasMessageEndingWith("not '***'.");
    }

    @Test
    void leavesOtherModulesSectionsUnread() throws IOException {
        Path file = Files.writeString(dir.resolve("serai.yaml"), "routes: [a]\nbridges: {b: '${env:SERAI_NOT_SET}'}");

        assertThat(Topology.read(file).project()).isEqualTo("local");
    }
}
