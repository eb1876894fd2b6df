package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class MemoryPauseTest extends PauseContract {

    @Override
    Backend open(BrokerOptions options) {
        return new MemoryContractTest().open(options);
    }
}
