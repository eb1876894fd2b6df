package dev.serai.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.serai.app.client.BackupCommand;
import dev.serai.app.client.DeadLetterCommand;
import dev.serai.app.client.PeekCommand;
import dev.serai.app.client.PublishCommand;
import dev.serai.app.client.PullCommand;
import dev.serai.app.client.QuarantineCommand;
import dev.serai.app.client.RedriveCommand;
import dev.serai.app.client.SeekCommand;
import dev.serai.app.client.SnapshotsCommand;
import dev.serai.app.client.StatusCommand;
import dev.serai.app.client.SubscriptionsCommand;
import dev.serai.app.client.TopicsCommand;
import dev.serai.app.client.WhyCommand;
import dev.serai.app.cost.CostCommand;
import dev.serai.app.migrate.MigrateCommand;
import dev.serai.app.run.RunCommand;
import dev.serai.broker.internal.text.Secrets;
import dev.serai.server.api.Version;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. It parses the command line before Quarkus boots, so a command that needs no Quarkus starts fast. */
@QuarkusMain
@Command(
        name = "serai",
        description = "Pub/Sub's semantics for Apache Camel, on a durable broker in the same JVM.",
        footer = "%n'serai COMMAND --help' has a command's options, with examples.")
public final class Serai {

    private static final List<Class<?>> COMMANDS = List.of(
            RunCommand.class,
            StatusCommand.class,
            WhyCommand.class,
            PublishCommand.class,
            PullCommand.class,
            PeekCommand.class,
            RedriveCommand.class,
            DeadLetterCommand.class,
            SeekCommand.class,
            TopicsCommand.class,
            SubscriptionsCommand.class,
            SnapshotsCommand.class,
            QuarantineCommand.class,
            BackupCommand.class,
            MigrateCommand.class,
            CostCommand.class,
            CompletionCommand.class);

    /** What the JVM puts for bytes of an argument that its locale cannot read. */
    private static final String UNREADABLE = "\uFFFD";

    @Option(
            names = {"-h", "--help"},
            order = Integer.MAX_VALUE,
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    @Option(names = "--version", versionHelp = true, description = "Shows the version.")
    boolean version;

    private Serai() {}

    /** Exits with 0 when done, 1 on failure and 2 on wrong usage. */
    public static void main(String... args) {
        // System.out would hide a failed write, and in the C locale it turns users' text into question marks.
        PrintWriter out = new PrintWriter(new FileOutputStream(FileDescriptor.out), true, UTF_8);
        System.exit(execute(out, new PrintWriter(System.err, true, UTF_8), args));
    }

    static int execute(PrintWriter out, PrintWriter err, String... args) {
        if (Stream.of(args).anyMatch(argument -> argument.contains(UNREADABLE))) {
            err.println("serai: An argument is not text in this locale: use UTF-8, and set LC_ALL=C.UTF-8.");
            return ExitCode.USAGE;
        }
        CommandLine serai = new CommandLine(new Serai());
        serai.getCommandSpec().versionProvider(() -> new String[] {"serai " + Version.current()});
        commandsFor(args).forEach(serai::addSubcommand);
        int status = serai.setOut(out)
                .setErr(err)
                .setExpandAtFiles(false)
                .setParameterExceptionHandler((mistake, given) -> wrongUsage(mistake))
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    err.println("serai: " + Failures.report(failure));
                    return ExitCode.SOFTWARE;
                })
                .execute(args);
        out.flush();
        return status;
    }

    /** Only the command that is named, if one is: reading the options of them all would slow every start. */
    private static List<Class<?>> commandsFor(String... args) {
        for (Class<?> command : COMMANDS) {
            if (args.length > 0
                    && command != CompletionCommand.class
                    && command.getAnnotation(Command.class).name().equals(args[0])) {
                return List.of(command);
            }
        }
        return COMMANDS;
    }

    private static int wrongUsage(ParameterException mistake) {
        CommandLine command = mistake.getCommandLine();
        PrintWriter err = command.getErr();
        boolean unmatched = mistake instanceof UnmatchedArgumentException;
        if (!command.getSubcommands().isEmpty() && !unmatched) {
            command.usage(err);
            return ExitCode.USAGE;
        }
        String problem = Terminal.escape(Secrets.mask(String.valueOf(mistake.getMessage())));
        List<String> near = unmatched ? ((UnmatchedArgumentException) mistake).getSuggestions() : List.of();
        err.println("serai: " + problem + (problem.endsWith(".") ? " " : ". ")
                + (near.isEmpty() ? "" : "Did you mean " + near.get(0) + "? ")
                + "See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return ExitCode.USAGE;
    }
}
