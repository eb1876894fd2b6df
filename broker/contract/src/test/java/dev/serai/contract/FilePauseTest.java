package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class FilePauseTest extends PauseContract {

    @Override
    Backend open(BrokerOptions options) {
        return new FileContractTest().open(options);
    }
}
