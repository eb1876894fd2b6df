package dev.serai.contract;

import dev.serai.broker.BrokerOptions;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(SharedKafka.class)
class KafkaCrashSuspectTest extends CrashSuspectContract {

    @Override
    String newUri(BrokerOptions options) {
        return SharedKafka.uri(SharedKafka.newNamespace(), 1);
    }
}
