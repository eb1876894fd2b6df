package dev.serai.camel;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.interop.LocalKafka;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** On one partition, because these tests name the message that comes next. */
@Tag("interop")
class OnKafkaTest extends EveryBackend {

    private static KafkaClusterTestKit cluster;

    @BeforeAll
    static void startKafka() throws Exception {
        cluster = LocalKafka.start(Map.of());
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
