package dev.serai.app.client.admin;

import static dev.serai.broker.internal.text.Amounts.count;

import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.Formats;
import dev.serai.app.client.ServerClient;
import dev.serai.app.client.SubscriptionCommand;
import dev.serai.broker.admin.Redrive;
import dev.serai.broker.internal.admin.AdminMethod;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code serai redrive}. */
@Command(
        name = "redrive",
        description = "Returns a subscription's dead letters to it, and to it alone.",
        footer = {
            "  serai redrive billing --dry-run",
            "  serai redrive billing --from triage --filter 'attributes.country = \"JP\"'"
        })
public final class RedriveCommand extends SubscriptionCommand {

    @Option(
            names = "--from",
            paramLabel = "SUBSCRIPTION",
            description = "Which subscription of the dead-letter topic to take them from, if it has several.")
    @Nullable
    String from;

    @Option(names = "--filter", paramLabel = "FILTER", description = "Returns only those whose attributes match.")
    String filter = "";

    @Option(names = "--dry-run", description = "Only counts them.")
    boolean dryRun;

    private RedriveCommand() {}

    @Override
    protected void run(ServerClient client, CommandOutput output) {
        Redrive.Result result = client.call(
                AdminMethod.REDRIVE,
                new Redrive(
                        client.subscription(subscription),
                        from == null ? null : client.subscription(from),
                        filter,
                        dryRun));
        String source = client.shortName(result.from());
        output.line((dryRun ? "Would return " : "Returned ") + count(result.returned(), "dead letter") + " from "
                + source + " to " + subscription + ".");
        if (result.inFlight() > 0) {
            output.line("A consumer of " + source + " holds " + Formats.number(result.inFlight())
                    + " more: stop it, and redrive again.");
        }
    }
}
