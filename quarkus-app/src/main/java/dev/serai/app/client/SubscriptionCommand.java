package dev.serai.app.client;

import picocli.CommandLine.Parameters;

/** A command about one subscription. */
abstract class SubscriptionCommand extends ClientCommand {

    @Parameters(index = "0", paramLabel = "SUBSCRIPTION", description = "Its id, or its full name.")
    String subscription = "";
}
