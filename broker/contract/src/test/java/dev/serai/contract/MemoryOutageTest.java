package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class MemoryOutageTest extends OutageContract {

    @Override
    Backend open(BrokerOptions options) {
        return new MemoryContractTest().open(options);
    }
}
