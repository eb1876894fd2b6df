package dev.serai.contract;

import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import org.junit.jupiter.api.extension.ExtendWith;

/** On one partition, because the contract names the message that comes next. {@link KafkaNodesTest} has several. */
@ExtendWith(SharedKafka.class)
class KafkaOutageTest extends OutageContract {

    @Override
    Backend open(BrokerOptions options) {
        return Backend.embedded(Brokers.open(SharedKafka.uri(SharedKafka.newNamespace(), 1), options));
    }
}
