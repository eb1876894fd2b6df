package dev.serai.camel;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import java.util.List;
import java.util.UUID;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.apache.kafka.common.test.TestKitNodes;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** On one partition, because these tests name the message that comes next. */
@Tag("interop")
class OnKafkaTest extends EveryBackend {

    /** Held here, or the levels would be collected with their loggers. */
    private static final List<Logger> NOISY = Stream.of("kafka", "org.apache.kafka", "state.change.logger")
            .map(Logger::getLogger)
            .toList();

    private static KafkaClusterTestKit cluster;

    @BeforeAll
    static void startKafka() throws Exception {
        NOISY.forEach(logger -> logger.setLevel(Level.SEVERE));
        KafkaClusterTestKit.Builder builder = new KafkaClusterTestKit.Builder(new TestKitNodes.Builder()
                .setCombined(true)
                .setNumControllerNodes(1)
                .setNumBrokerNodes(1)
                .build());
        for (String topic : List.of("offsets.topic", "transaction.state.log")) {
            builder.setConfigProp(topic + ".num.partitions", "1").setConfigProp(topic + ".replication.factor", "1");
        }
        cluster = builder.setConfigProp("transaction.state.log.min.isr", "1")
                .setConfigProp("group.initial.rebalance.delay.ms", "0")
                .build();
        cluster.format();
        cluster.startup();
        cluster.waitForReadyBrokers();
    }

    @AfterAll
    static void stopKafka() throws Exception {
        cluster.close();
    }

    @Override
    Broker open(RouteTestSupport test, BrokerOptions options) {
        test.keeper = Brokers.open(
                "kafka://" + cluster.bootstrapServers() + "?clockLag=36500d&partitions=1&namespace="
                        + UUID.randomUUID(),
                options);
        return test.keeper;
    }
}
