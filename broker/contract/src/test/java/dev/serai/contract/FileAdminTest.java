package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class FileAdminTest extends AdminContract {

    @Override
    Backend open(BrokerOptions options) {
        return new FileContractTest().open(options);
    }
}
