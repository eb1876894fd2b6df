package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class RemoteAdminTest extends AdminContract {

    @Override
    Backend open(BrokerOptions options) {
        return new RemoteContractTest().open(options);
    }
}
