package dev.serai.app.client.admin;

import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.ServerClient;
import dev.serai.app.client.SubscriptionCommand;
import dev.serai.broker.internal.admin.AdminMethod;
import picocli.CommandLine.Command;

/** {@code serai resume}. */
@Command(
        name = "resume",
        description = "Lets a paused subscription deliver again.",
        footer = {"  serai resume billing"})
public final class ResumeCommand extends SubscriptionCommand {

    private ResumeCommand() {}

    @Override
    protected void run(ServerClient client, CommandOutput output) {
        String name = client.subscription(subscription);
        client.call(AdminMethod.RESUME, new AdminMethod.OneSubscription(name));
        output.line(client.shortName(name) + " is resumed.");
    }
}
