package dev.serai.contract;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.pubsub.v1.PubsubMessage;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.PublishAttributes;
import dev.serai.broker.admin.Cancellation;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A client of a Serai that runs on Kafka. */
@ExtendWith(SharedKafka.class)
class RemoteKafkaPauseTest extends RemotePauseTest {

    @Override
    Broker openServed(BrokerOptions options) {
        return Brokers.open(SharedKafka.uri(SharedKafka.newNamespace(), 1), options);
    }

    @Test
    void whatKafkaLacksIsRefusedByName() {
        for (String attribute : List.of(PublishAttributes.DELIVER_AT, PublishAttributes.DEDUPLICATION_ID)) {
            PubsubMessage special = message("special")
                    .putAttributes(attribute, START.toString())
                    .build();

            assertThat(refusal(Code.UNIMPLEMENTED, broker.publish(topic("orders"), List.of(special))))
                    .contains(attribute);
        }
        assertThat(refusal(Code.UNIMPLEMENTED, broker.admin().cancel(Cancellation.all(topic("orders")))))
                .contains("cancel");
        assertThat(status("billing").backlogMessages()).isZero();
    }
}
