package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class RemotePublishAttributesTest extends PublishAttributesContract {

    @Override
    Backend open(BrokerOptions options) {
        return new RemoteContractTest().open(options);
    }
}
