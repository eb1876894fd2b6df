package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class MemoryPullTest extends PullContract {

    @Override
    Backend open(BrokerOptions options) {
        return new MemoryContractTest().open(options);
    }
}
