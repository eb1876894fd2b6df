package dev.serai.contract;

import dev.serai.broker.BrokerOptions;

class FileRedriveTest extends RedriveContract {

    @Override
    String newUri(BrokerOptions options) {
        return "file:" + options.dataDirectory();
    }
}
