package dev.serai.app.client.admin;

import static dev.serai.broker.internal.text.Amounts.count;

import com.google.common.primitives.Booleans;
import dev.serai.app.client.ClientCommand;
import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.DurationConverter;
import dev.serai.app.client.Formats;
import dev.serai.app.client.ServerClient;
import dev.serai.broker.admin.Cancellation;
import dev.serai.broker.internal.admin.AdminMethod;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code serai cancel}. */
@Command(
        name = "cancel",
        description = "Deletes scheduled messages of a topic before their time.",
        footer = {
            "  serai cancel reminders --due-after 30d --dry-run",
            "  serai cancel reminders --filter 'attributes.campaign = \"spring\"'",
            "  serai cancel reminders --all"
        })
public final class CancelCommand extends ClientCommand {

    @Parameters(index = "0", paramLabel = "TOPIC", description = "Its id, or its full name.")
    String topic = "";

    @Option(names = "--filter", paramLabel = "FILTER", description = "Those whose attributes match.")
    String filter = "";

    @Option(
            names = "--due-after",
            paramLabel = "TIME",
            description = "Those due after 2026-01-31T09:30:00Z, or further ahead than a duration, such as 30d.")
    @Nullable
    String dueAfter;

    @Option(names = "--all", description = "All that are scheduled.")
    boolean all;

    @Option(names = "--damaged", description = "Those that cannot be read, so that the later ones go on.")
    boolean damaged;

    @Option(names = "--dry-run", description = "Only counts them.")
    boolean dryRun;

    private CancelCommand() {}

    @Override
    protected void run(ServerClient client, CommandOutput output) {
        if (Booleans.countTrue(all, damaged, dueAfter != null || !filter.isEmpty()) != 1) {
            throw wrongUsage("Give --filter, --due-after or both; or --all; or --damaged.");
        }
        Instant after = all ? Instant.EPOCH : dueAfter == null ? null : time(dueAfter);
        Cancellation.Result result =
                client.call(AdminMethod.CANCEL, new Cancellation(client.topic(topic), filter, after, damaged, dryRun));
        output.line((dryRun ? "Would cancel " : "Cancelled ") + count(result.cancelled(), "scheduled message") + " of "
                + topic + ", which leaves " + Formats.number(result.remaining()) + ".");
    }

    private Instant time(String text) {
        try {
            return DurationConverter.parse(text).map(Instant.now()::plus).orElseGet(() -> OffsetDateTime.parse(text)
                    .toInstant());
        } catch (DateTimeException e) {
            throw wrongUsage("Write --due-after with its zone, as 2026-01-31T09:30:00Z, or as how far ahead: 30d.");
        }
    }
}
