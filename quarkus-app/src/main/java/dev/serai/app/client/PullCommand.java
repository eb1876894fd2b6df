package dev.serai.app.client;

import static dev.serai.broker.internal.text.Amounts.count;

import com.google.pubsub.v1.PullRequest;
import com.google.pubsub.v1.ReceivedMessage;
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
    void run(Client client, Output output) {
        // Unacked messages are held until the end, or they would be pulled again.
        if (max < 1 || (!ack && max > BATCH)) {
            throw wrongUsage("--max must be at least 1, and without --ack at most " + BATCH + ".");
        }
        String name = client.subscription(subscription);
        try (HeldMessages held = new HeldMessages(client, name)) {
            print(client, name, held, output);
        }
    }

    private void print(Client client, String name, HeldMessages held, Output output) {
        long pulled = 0;
        while (pulled < max) {
            List<ReceivedMessage> batch = pull(client, name, max - pulled);
            if (batch.isEmpty()) {
                break;
            }
            pulled += batch.size();
            held.add(batch);
            for (ReceivedMessage received : batch) {
                if (json) {
                    output.json(received.toBuilder().clearAckId().build());
                } else {
                    Text.message(received.getMessage()).forEach(output::line);
                }
            }
            output.flush();
            if (ack) {
                held.ack();
            }
        }
        if (pulled == 0) {
            output.remark("No message of " + subscription + " is ready.");
        } else if (!ack) {
            held.handBack();
            output.remark("Handed back " + count(pulled, "message")
                    + ", which used an attempt: --ack takes them, and 'serai peek' looks for free.");
        }
    }

    @SuppressWarnings("deprecation") // Without return_immediately, an empty subscription would keep the user waiting.
    private static List<ReceivedMessage> pull(Client client, String subscription, long wanted) {
        return client.subscriber()
                .pull(PullRequest.newBuilder()
                        .setSubscription(subscription)
                        .setMaxMessages((int) Math.min(wanted, BATCH))
                        .setReturnImmediately(true)
                        .build())
                .getReceivedMessagesList();
    }
}
