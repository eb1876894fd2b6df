package dev.serai.app.client.admin;

import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.ServerClient;
import dev.serai.app.client.SubscriptionCommand;
import dev.serai.broker.internal.admin.AdminMethod;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code serai dead-letter}. */
@Command(
        name = "dead-letter",
        description = "Moves one stuck message to the dead-letter topic now.",
        footer = {"  serai peek billing --max 1", "  serai dead-letter billing --message ID"})
public final class DeadLetterCommand extends SubscriptionCommand {

    @Option(names = "--message", required = true, paramLabel = "ID", description = "As why and peek show it.")
    String message = "";

    private DeadLetterCommand() {}

    @Override
    protected void run(ServerClient client, CommandOutput output) {
        String name = client.subscription(subscription);
        client.call(AdminMethod.DEAD_LETTER, new AdminMethod.DeadLetter(name, message));
        output.line("Message " + message + " is a dead letter; '" + client.shortenNames("serai redrive " + name)
                + "' brings it back.");
    }
}
