package dev.serai.app.client.admin;

import dev.serai.app.client.ClientCommand;
import dev.serai.app.client.CommandOutput;
import dev.serai.app.client.ServerClient;
import dev.serai.broker.internal.admin.AdminMethod;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code serai backup}. */
@Command(
        name = "backup",
        description = "Has a running broker write a consistent copy of itself.",
        footer = {"  serai backup /backups/monday", "  cp -r /backups/monday restored && serai run --data restored"})
public final class BackupCommand extends ClientCommand {

    @Parameters(paramLabel = "DIR", description = "A new or empty directory on the server's machine.")
    Path directory = Path.of("");

    private BackupCommand() {}

    @Override
    protected void run(ServerClient client, CommandOutput output) {
        if (!directory.isAbsolute() && !client.address().isThisMachine()) {
            throw wrongUsage("The backup is written on " + client.address().host() + ": give an absolute path there.");
        }
        Path target = directory.toAbsolutePath().normalize();
        client.call(AdminMethod.BACKUP, new AdminMethod.Backup(target.toString()));
        output.line("The server wrote " + target + ". To restore it, give a copy to 'serai run --data'.");
    }
}
