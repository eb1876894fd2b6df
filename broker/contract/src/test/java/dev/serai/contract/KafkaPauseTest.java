package dev.serai.contract;

import dev.serai.broker.BrokerOptions;
import org.junit.jupiter.api.extension.ExtendWith;

/** On one node and one partition. {@link KafkaNodesTest} has several. */
@ExtendWith(SharedKafka.class)
class KafkaPauseTest extends PauseContract {

    @Override
    Backend open(BrokerOptions options) {
        return new KafkaAdminTest().open(options);
    }
}
