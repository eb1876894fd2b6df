package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class FileOutageTest extends OutageContract {

    @Override
    Backend open(BrokerOptions options) {
        return new FileContractTest().open(options);
    }
}
