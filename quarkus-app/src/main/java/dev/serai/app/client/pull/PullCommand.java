package dev.serai.app.client.pull;

import static dev.serai.broker.internal.text.Amounts.count;

import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.ReceivedMessage;
import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.Formats;
import dev.serai.app.client.ServerClient;
import dev.serai.app.client.SubscriptionCommand;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code serai pull}. */
@Command(
        name = "pull",
        description = "Takes the messages that are ready now, as a consumer does.",
        footer = {"  serai pull billing --ack", "  serai pull billing --max 100000 --ack --json > billing.jsonl"})
public final class PullCommand extends SubscriptionCommand {

    private static final int BATCH = 1_000;

    @Option(names = "--max", paramLabel = "N", description = "Default: 1.")
    long max = 1;

    @Option(names = "--ack", description = "Acks each once it is printed. Otherwise it goes back, less one attempt.")
    boolean ack;

    @Option(names = "--json", description = "Prints a line of JSON for each message.")
    boolean json;

    private PullCommand() {}

    @Override
    protected void run(ServerClient client, CommandOutput output) {
        // Unacked messages are held until the end, or they would be pulled again.
        if (max < 1 || (!ack && max > BATCH)) {
            throw wrongUsage("--max must be at least 1, and without --ack at most " + BATCH + ".");
        }
        String name = client.subscription(subscription);
        try (LeasedMessages leased = new LeasedMessages(client, name)) {
            print(client, name, leased, output);
        }
    }

    private void print(ServerClient client, String name, LeasedMessages leased, CommandOutput output) {
        long pulled = 0;
        while (pulled < max) {
            List<ReceivedMessage> batch = pull(client, name, max - pulled);
            if (batch.isEmpty()) {
                break;
            }
            pulled += batch.size();
            leased.add(batch);
            for (ReceivedMessage received : batch) {
                if (json) {
                    output.json(received.toBuilder().clearAckId().build());
                } else {
                    Formats.message(received.getMessage()).forEach(output::line);
                }
            }
            output.flush();
            if (ack) {
                leased.ack();
            }
        }
        if (pulled == 0) {
            output.remark("No message of " + subscription + " is ready.");
        } else if (!ack) {
            leased.nack();
            output.remark("Handed back " + count(pulled, "message")
                    + ", which used an attempt: --ack takes them, and 'serai peek' looks for free.");
        }
    }

    @SuppressWarnings("deprecation") // Without return_immediately, an empty subscription would keep the user waiting.
    private static List<ReceivedMessage> pull(ServerClient client, String subscription, long wanted) {
        return client.subscriber()
                .pull(PullRequest.newBuilder()
                        .setSubscription(subscription)
                        .setMaxMessages((int) Math.min(wanted, BATCH))
                        .setReturnImmediately(true)
                        .build())
                .getReceivedMessagesList();
    }
}
