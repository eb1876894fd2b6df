package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class MemoryAdminTest extends AdminContract {

    @Override
    Backend open(BrokerOptions options) {
        return new MemoryContractTest().open(options);
    }
}
