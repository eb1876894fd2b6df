package dev.serai.app.client;

import picocli.CommandLine.Parameters;

/** A command about one subscription. */
public abstract class SubscriptionCommand extends ClientCommand {

    @Parameters(index = "0", paramLabel = "SUBSCRIPTION", description = "Its id, or its full name.")
    protected String subscription = "";
}
