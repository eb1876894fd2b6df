package dev.serai.app.client.resources;

import com.google.protobuf.Duration;
import com.google.pubsub.v1.DeleteSubscriptionRequest;
import com.google.pubsub.v1.ListSubscriptionsRequest;
import com.google.pubsub.v1.ListSubscriptionsResponse;
import com.google.pubsub.v1.Subscription;
import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.DurationConverter;
import dev.serai.app.client.ServerClient;
import dev.serai.app.client.SubscriptionCommand;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code serai subscriptions}. */
@Command(
        name = "subscriptions",
        description = "Lists, creates and deletes subscriptions.",
        subcommands = {
            SubscriptionsCommand.Listing.class,
            SubscriptionsCommand.Create.class,
            SubscriptionsCommand.Delete.class
        })
public final class SubscriptionsCommand {

    private SubscriptionsCommand() {}

    @Command(
            name = "list",
            description = "Lists a project's subscriptions.",
            footer = "  serai subscriptions list --json")
    static final class Listing extends ListCommand<Subscription> {
        @Override
        Page<Subscription> page(ServerClient client, String parent, String token) {
            ListSubscriptionsResponse page = client.subscriber()
                    .listSubscriptions(ListSubscriptionsRequest.newBuilder()
                            .setProject(parent)
                            .setPageToken(token)
                            .build());
            return new Page<>(page.getSubscriptionsList(), page.getNextPageToken());
        }

        @Override
        String name(Subscription subscription) {
            return subscription.getName();
        }
    }

    @Command(
            name = "create",
            description = "Creates a subscription, which receives what is published from now on.",
            footer = {
                "  serai subscriptions create billing --topic orders --dead-letter-topic dead",
                "  serai subscriptions create eu --topic orders --filter 'attributes:vat'"
            })
    static final class Create extends SubscriptionCommand {

        @Option(names = "--topic", required = true, paramLabel = "TOPIC", description = "Required.")
        String topic = "";

        @Option(names = "--filter", paramLabel = "FILTER", description = "Receives only what matches.")
        String filter = "";

        @Option(names = "--ordered", description = "Delivers the messages of an ordering key in order.")
        boolean ordered;

        @Option(names = "--exactly-once", description = "Turns on Pub/Sub's exactly-once delivery.")
        boolean exactlyOnce;

        @Option(names = "--retain-acked", description = "Keeps acked messages, for seek.")
        boolean retainAcked;

        @Option(names = "--ack-deadline", paramLabel = "SECONDS", description = "From 10 to 600. Default: 10.")
        int ackDeadline;

        @Option(
                names = "--minimum-backoff",
                paramLabel = "DURATION",
                converter = DurationConverter.class,
                description = "The wait after a first failure, such as 1s.")
        @Nullable
        Duration minimumBackoff;

        @Option(
                names = "--maximum-backoff",
                paramLabel = "DURATION",
                converter = DurationConverter.class,
                description = "The longest wait.")
        @Nullable
        Duration maximumBackoff;

        @Option(names = "--dead-letter-topic", paramLabel = "TOPIC", description = "Takes what keeps failing.")
        @Nullable
        String deadLetterTopic;

        @Option(names = "--max-delivery-attempts", paramLabel = "N", description = "From 5 to 100. Default: 5.")
        int maxDeliveryAttempts;

        @Option(names = "--push-endpoint", paramLabel = "URL", description = "Posts each message there.")
        @Nullable
        String pushEndpoint;

        @Override
        protected void run(ServerClient client, CommandOutput output) {
            if (maxDeliveryAttempts != 0 && deadLetterTopic == null) {
                throw wrongUsage("--max-delivery-attempts needs --dead-letter-topic.");
            }
            Subscription.Builder settings = Subscription.newBuilder()
                    .setName(client.subscription(subscription))
                    .setTopic(client.topic(topic))
                    .setFilter(filter)
                    .setEnableMessageOrdering(ordered)
                    .setEnableExactlyOnceDelivery(exactlyOnce)
                    .setRetainAckedMessages(retainAcked)
                    .setAckDeadlineSeconds(ackDeadline);
            if (minimumBackoff != null) {
                settings.getRetryPolicyBuilder().setMinimumBackoff(minimumBackoff);
            }
            if (maximumBackoff != null) {
                settings.getRetryPolicyBuilder().setMaximumBackoff(maximumBackoff);
            }
            if (deadLetterTopic != null) {
                settings.getDeadLetterPolicyBuilder()
                        .setDeadLetterTopic(client.topic(deadLetterTopic))
                        .setMaxDeliveryAttempts(maxDeliveryAttempts);
            }
            if (pushEndpoint != null) {
                settings.getPushConfigBuilder().setPushEndpoint(pushEndpoint);
            }
            output.line("Created "
                    + client.subscriber().createSubscription(settings.build()).getName() + ".");
        }
    }

    @Command(
            name = "delete",
            description = "Deletes a subscription and its backlog.",
            footer = "  serai subscriptions delete billing")
    static final class Delete extends SubscriptionCommand {
        @Override
        protected void run(ServerClient client, CommandOutput output) {
            String name = client.subscription(subscription);
            var unused = client.subscriber()
                    .deleteSubscription(DeleteSubscriptionRequest.newBuilder()
                            .setSubscription(name)
                            .build());
            output.line("Deleted " + name + ".");
        }
    }
}
