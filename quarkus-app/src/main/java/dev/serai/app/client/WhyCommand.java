package dev.serai.app.client;

import dev.serai.broker.admin.Finding;
import dev.serai.broker.admin.SubscriptionReport;
import dev.serai.broker.admin.wire.AdminMethod;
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
    void run(Client client, Output output) {
        SubscriptionReport report =
                client.call(AdminMethod.WHY, new AdminMethod.Why(client.subscription(subscription)));
        if (json) {
            output.json(report);
            return;
        }
        for (Finding finding : report.findings()) {
            output.line(switch (finding.cause().severity()) {
                        case STUCK -> "Stuck: ";
                        case WARNING -> "Warning: ";
                        case OK -> "";
                    }
                    + finding.summary());
            if (!finding.nextStep().isEmpty()) {
                output.line(Text.INDENT + finding.nextStep());
            }
        }
    }
}
