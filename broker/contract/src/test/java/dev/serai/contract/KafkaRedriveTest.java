package dev.serai.contract;

import dev.serai.broker.BrokerOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;

@Tag("interop")
@ExtendWith(KafkaCluster.class)
class KafkaRedriveTest extends RedriveContract {

    @Override
    String newUri(BrokerOptions options) {
        return KafkaCluster.uri(KafkaCluster.newNamespace(), 2);
    }
}
