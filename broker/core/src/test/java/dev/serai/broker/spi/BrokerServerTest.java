package dev.serai.broker.spi;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.serai.broker.Broker;
import dev.serai.broker.Brokers;
import org.junit.jupiter.api.Test;

class BrokerServerTest {

    @Test
    void theMissingModuleIsNamedAndTheTokenIsNot() {
        BrokerServer.Settings settings =
                new BrokerServer.Settings("localhost", 8085, "shop", "open-sesame", false, null);
        try (Broker broker = Brokers.open("memory:")) {
            assertThatThrownBy(() -> BrokerServer.start(broker, settings))
                    .hasMessage(
                            "Cannot listen on localhost:8085: add dev.serai:serai-server to the application's dependencies.");
        }
    }
}
