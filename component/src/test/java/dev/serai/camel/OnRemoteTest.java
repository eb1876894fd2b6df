package dev.serai.camel;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.server.grpc.GrpcServer;
import org.junit.jupiter.api.AfterEach;

class OnRemoteTest extends EveryBackend {

    private Broker served;
    private GrpcServer server;

    @Override
    Broker open(RouteTestSupport test, BrokerOptions options) {
        served = Brokers.open("memory:", options);
        server = GrpcServer.start(served, "127.0.0.1", 0);
        test.keeper = served;
        return Brokers.open("grpc://127.0.0.1:" + server.port(), options);
    }

    @AfterEach
    void stopServer() {
        server.close();
        served.close();
    }
}
