package dev.serai.app.client.admin;

import dev.serai.app.client.ClientCommand;
import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.ServerClient;
import dev.serai.broker.admin.QuarantinedRecord;
import dev.serai.broker.internal.admin.AdminMethod;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code serai quarantine}. */
@Command(
        name = "quarantine",
        description = "Reads the records that a bridge could not carry.",
        subcommands = {QuarantineCommand.Listing.class, QuarantineCommand.Export.class})
public final class QuarantineCommand {

    private QuarantineCommand() {}

    /** A command that prints the quarantined records of a bridge. It reads page by page, since they may be many. */
    private abstract static class ReadCommand extends ClientCommand {

        private static final int PAGE_SIZE = 100;

        @Parameters(paramLabel = "BRIDGE", description = "Its name in serai.yaml.")
        String bridge = "";

        abstract void print(QuarantinedRecord record, CommandOutput output);

        @Override
        protected final void run(ServerClient client, CommandOutput output) {
            String after = "";
            List<QuarantinedRecord> page;
            do {
                page = client.call(AdminMethod.QUARANTINE, new AdminMethod.Quarantine(bridge, after, PAGE_SIZE))
                        .records();
                for (QuarantinedRecord record : page) {
                    print(record, output);
                    after = record.id();
                }
                output.flush();
            } while (!page.isEmpty());
            if (after.isEmpty()) {
                output.remark("The quarantine of " + bridge + " is empty.");
            }
        }
    }

    @Command(
            name = "list",
            description = "Shows when each record was set aside, its place in the source, and why.",
            footer = "  serai quarantine list clicks")
    static final class Listing extends ReadCommand {
        @Override
        void print(QuarantinedRecord record, CommandOutput output) {
            output.line(record.time() + "  " + record.sourceId() + "  " + record.reason());
        }
    }

    @Command(
            name = "export",
            description = "Prints each record whole, as a line of JSON with its bytes in base64.",
            footer = "  serai quarantine export clicks > clicks.jsonl")
    static final class Export extends ReadCommand {
        @Override
        void print(QuarantinedRecord record, CommandOutput output) {
            output.json(record);
        }
    }
}
