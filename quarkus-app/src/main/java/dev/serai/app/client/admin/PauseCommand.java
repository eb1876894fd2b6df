package dev.serai.app.client.admin;

import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.ServerClient;
import dev.serai.app.client.SubscriptionCommand;
import dev.serai.broker.internal.admin.AdminMethod;
import picocli.CommandLine.Command;

/** {@code serai pause}. */
@Command(
        name = "pause",
        description = "Stops a subscription's deliveries until it is resumed.",
        footer = {"  serai pause billing", "  serai resume billing"})
public final class PauseCommand extends SubscriptionCommand {

    private PauseCommand() {}

    @Override
    protected void run(ServerClient client, CommandOutput output) {
        String name = client.subscription(subscription);
        client.call(AdminMethod.PAUSE, new AdminMethod.OneSubscription(name));
        output.line(client.shortName(name) + " is paused; '" + client.shortenNames("serai resume " + name)
                + "' ends that. Its messages still expire.");
    }
}
