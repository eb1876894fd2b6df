package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class MemoryPublishAttributesTest extends PublishAttributesContract {

    @Override
    Backend open(BrokerOptions options) {
        return new MemoryContractTest().open(options);
    }
}
