package dev.serai.contract;

import dev.serai.broker.Broker;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;
import dev.serai.server.grpc.GrpcServer;

class RemoteContractTest extends BrokerContract {

    @Override
    Backend open(BrokerOptions options) {
        Broker served = Brokers.open("memory:", options);
        GrpcServer server = GrpcServer.start(served, "127.0.0.1", 0);
        return new Backend(Brokers.open("grpc://127.0.0.1:" + server.port(), options), served, server::close);
    }
}
