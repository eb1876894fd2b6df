package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class FilePublishAttributesTest extends PublishAttributesContract {

    @Override
    Backend open(BrokerOptions options) {
        return new FileContractTest().open(options);
    }
}
