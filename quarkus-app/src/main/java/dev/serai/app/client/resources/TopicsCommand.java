package dev.serai.app.client.resources;

import com.google.protobuf.Duration;
import com.google.pubsub.v1.DeleteTopicRequest;
import com.google.pubsub.v1.ListTopicsRequest;
import com.google.pubsub.v1.ListTopicsResponse;
import com.google.pubsub.v1.Topic;
import dev.serai.app.client.ClientCommand;
import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.DurationConverter;
import dev.serai.app.client.ServerClient;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code serai topics}. */
@Command(
        name = "topics",
        description = "Lists, creates and deletes topics.",
        subcommands = {TopicsCommand.Listing.class, TopicsCommand.Create.class, TopicsCommand.Delete.class})
public final class TopicsCommand {

    private TopicsCommand() {}

    @Command(name = "list", description = "Lists a project's topics.", footer = "  serai topics list --project shop")
    static final class Listing extends ListCommand<Topic> {
        @Override
        Page<Topic> page(ServerClient client, String parent, String token) {
            ListTopicsResponse page = client.publisher()
                    .listTopics(ListTopicsRequest.newBuilder()
                            .setProject(parent)
                            .setPageToken(token)
                            .build());
            return new Page<>(page.getTopicsList(), page.getNextPageToken());
        }

        @Override
        String name(Topic topic) {
            return topic.getName();
        }
    }

    @Command(name = "create", description = "Creates a topic.", footer = "  serai topics create orders --retention 7d")
    static final class Create extends ClientCommand {

        @Parameters(paramLabel = "TOPIC", description = "Its id, or its full name.")
        String name = "";

        @Option(
                names = "--retention",
                paramLabel = "DURATION",
                converter = DurationConverter.class,
                description = "Keeps even acked messages this long, for seek.")
        @Nullable
        Duration retention;

        @Override
        protected void run(ServerClient client, CommandOutput output) {
            Topic.Builder topic = Topic.newBuilder().setName(client.topic(name));
            if (retention != null) {
                topic.setMessageRetentionDuration(retention);
            }
            output.line(
                    "Created " + client.publisher().createTopic(topic.build()).getName() + ".");
        }
    }

    @Command(
            name = "delete",
            description = "Deletes a topic. Its subscriptions stay, with their backlog.",
            footer = "  serai topics delete orders")
    static final class Delete extends ClientCommand {

        @Parameters(paramLabel = "TOPIC", description = "Its id, or its full name.")
        String name = "";

        @Override
        protected void run(ServerClient client, CommandOutput output) {
            String topic = client.topic(name);
            var unused = client.publisher()
                    .deleteTopic(DeleteTopicRequest.newBuilder().setTopic(topic).build());
            output.line("Deleted " + topic + ".");
        }
    }
}
