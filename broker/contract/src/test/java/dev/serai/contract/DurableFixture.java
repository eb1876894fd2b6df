package dev.serai.contract;

import dev.serai.broker.BrokerOptions;
import dev.serai.broker.Brokers;

/** A backend that still has its data after a {@link #restart}. */
abstract class DurableFixture extends ContractFixture {

    private String uri;

    /** The address of an empty broker, which keeps its data when it is closed. */
    abstract String newUri(BrokerOptions options);

    @Override
    final Backend open(BrokerOptions options) {
        if (uri == null) {
            uri = newUri(options);
        }
        return Backend.embedded(Brokers.open(uri, options));
    }
}
