package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class FileCrashSuspectTest extends CrashSuspectContract {

    @Override
    String newUri(BrokerOptions options) {
        return "file:" + options.dataDirectory();
    }
}
