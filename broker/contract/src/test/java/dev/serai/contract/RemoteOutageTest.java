package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class RemoteOutageTest extends OutageContract {

    @Override
    Backend open(BrokerOptions options) {
        return new RemoteContractTest().open(options);
    }
}
