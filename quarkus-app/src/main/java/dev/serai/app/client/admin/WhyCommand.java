package dev.serai.app.client.admin;

import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.Formats;
import dev.serai.app.client.ServerClient;
import dev.serai.app.client.SubscriptionCommand;
import dev.serai.broker.admin.Finding;
import dev.serai.broker.internal.admin.AdminMethod;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code serai why}. */
@Command(
        name = "why",
        description = "Explains why a subscription is not draining, and what to do.",
        footer = {"  serai why billing", "  serai why billing --json | jq -r '.findings[0].cause'"})
public final class WhyCommand extends SubscriptionCommand {

    @Option(names = "--json", description = "Prints the findings and the figures as JSON.")
    boolean json;

    private WhyCommand() {}

    @Override
    protected void run(ServerClient client, CommandOutput output) {
        AdminMethod.OneSubscription request = new AdminMethod.OneSubscription(client.subscription(subscription));
        if (json) {
            output.line(client.callForJson(AdminMethod.WHY, request));
            return;
        }
        for (Finding finding : client.call(AdminMethod.WHY, request).findings()) {
            output.line(switch (finding.severity()) {
                        case STUCK -> "Stuck: ";
                        case WARNING -> "Warning: ";
                        case OK -> "";
                    }
                    + finding.summary());
            if (!finding.nextStep().isEmpty()) {
                output.line(Formats.INDENT + client.shortenNames(finding.nextStep()));
            }
        }
    }
}
