package dev.serai.app.client.admin;

import static dev.serai.broker.internal.text.Amounts.count;

import com.google.protobuf.util.Timestamps;
import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.Formats;
import dev.serai.app.client.ServerClient;
import dev.serai.app.client.SubscriptionCommand;
import dev.serai.broker.admin.Admin;
import dev.serai.broker.admin.PeekedMessage;
import dev.serai.broker.internal.admin.AdminMethod;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code serai peek}. */
@Command(
        name = "peek",
        description = "Shows the oldest unacked messages and then the scheduled ones, without using an attempt.",
        footer = {"  serai peek billing --max 3", "  serai peek billing --json | jq -r '.message.data | @base64d'"})
public final class PeekCommand extends SubscriptionCommand {

    @Option(names = "--max", paramLabel = "N", description = "Up to " + Admin.MAX_PEEK + ". Default: 10.")
    int max = 10;

    @Option(names = "--json", description = "Prints a line of JSON for each message.")
    boolean json;

    private PeekCommand() {}

    @Override
    protected void run(ServerClient client, CommandOutput output) {
        if (max < 1 || max > Admin.MAX_PEEK) {
            throw wrongUsage("--max must be from 1 to " + Admin.MAX_PEEK + ".");
        }
        List<PeekedMessage> messages = client.call(
                        AdminMethod.PEEK, new AdminMethod.Peek(client.subscription(subscription), max))
                .messages();
        for (PeekedMessage peeked : messages) {
            if (json) {
                output.json(peeked);
            } else {
                Formats.message(peeked.message()).forEach(output::line);
                output.line(Formats.INDENT + history(peeked));
            }
        }
        if (messages.isEmpty()) {
            output.remark(subscription + " has no unacked messages.");
        }
    }

    private static String history(PeekedMessage peeked) {
        return (peeked.scheduled() ? "scheduled for " : "published ")
                + Timestamps.toString(peeked.message().getPublishTime())
                + (peeked.inFlight() ? ", in flight" : "")
                + (peeked.failedAttempts() > 0 ? ", " + count(peeked.failedAttempts(), "failed attempt") : "")
                + (peeked.nextAttempt() == null ? "" : ", next at " + peeked.nextAttempt())
                + (peeked.lastError() == null ? "" : ": " + peeked.lastError());
    }
}
