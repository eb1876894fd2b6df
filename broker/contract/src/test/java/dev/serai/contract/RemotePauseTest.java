package dev.serai.contract;

import static dev.serai.broker.BrokerException.await;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.broker.Subscriber;
import dev.serai.server.grpc.GrpcServer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RemotePauseTest extends PauseContract {

    private Broker served;

    @Override
    Backend open(BrokerOptions options) {
        served = openServed(options);
        GrpcServer server = GrpcServer.start(served, "127.0.0.1", 0);
        return new Backend(Brokers.open("grpc://127.0.0.1:" + server.port(), options), served, server::close);
    }

    Broker openServed(BrokerOptions options) {
        return Brokers.open("memory:", options);
    }

    @ParameterizedTest(name = "suspended: {0}")
    @ValueSource(booleans = {false, true})
    void aConsumerHandsBackWithinASecondOfAPauseThatAnotherProcessMade(boolean suspended) {
        Subscriber subscriber = subscribe("billing");
        publish("one", "two", "three");
        take(subscriber, 1).get(0).ack();
        if (suspended) {
            subscriber.pause();
        }
        assertThat(status("billing").inFlight()).isEqualTo(2);

        await(served.admin().pause(BILLING));
        advance(ofSeconds(1));

        assertThat(status("billing").inFlight()).isZero();
        subscriber.resume();
        expect(subscriber);
        await(served.admin().resume(BILLING));
        assertThat(expect(subscriber, "two", "three")).allMatch(delivery -> delivery.attempt() == 1);
    }
}
