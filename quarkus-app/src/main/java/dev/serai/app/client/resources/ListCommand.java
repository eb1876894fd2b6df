package dev.serai.app.client.resources;

import com.google.protobuf.Message;
import dev.serai.app.client.ClientCommand;
import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.ServerClient;
import java.util.List;
import picocli.CommandLine.Option;

/** A command that lists a project's resources of one kind. */
abstract class ListCommand<T extends Message> extends ClientCommand {

    record Page<T>(List<T> items, String nextToken) {}

    @Option(names = "--json", description = "Prints a line of JSON for each, with all of its settings.")
    boolean json;

    /** Reads a page, given {@code projects/ID} and the page's token. */
    abstract Page<T> page(ServerClient client, String parent, String token);

    abstract String name(T resource);

    @Override
    protected final void run(ServerClient client, CommandOutput output) {
        String token = "";
        do {
            Page<T> page = page(client, "projects/" + client.project(), token);
            for (T resource : page.items()) {
                if (json) {
                    output.json(resource);
                } else {
                    output.line(client.shortName(name(resource)));
                }
            }
            token = page.nextToken();
        } while (!token.isEmpty());
    }
}
