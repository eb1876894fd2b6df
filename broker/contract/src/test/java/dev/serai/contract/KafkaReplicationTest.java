package dev.serai.contract;

import static dev.serai.contract.ContractFixture.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import dev.serai.interop.LocalKafka;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.test.KafkaClusterTestKit;
import org.junit.jupiter.api.Test;

class KafkaReplicationTest {

    @Test
    void theFirstBrokerOfThreeToStartIsNotTakenForTheWholeCluster() throws Exception {
        try (KafkaClusterTestKit kafka = LocalKafka.start(Map.of("offsets.topic.replication.factor", "3"));
                Admin admin = Admin.create(kafka.clientProperties());
                Broker node = Brokers.open("kafka://" + kafka.bootstrapServers() + "?timeout=2s")) {
            refusal(Code.UNAVAILABLE, node.listTopics("shop"));

            assertThat(admin.listTopics().names().get()).isEmpty();
        }
    }
}
