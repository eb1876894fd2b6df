package dev.serai.app.run;

import com.google.common.base.Throwables;
import dev.serai.app.cli.BrokerChoice;
import dev.serai.app.cli.CommandFailure;
import dev.serai.app.failure.FailureExit;
import dev.serai.broker.BrokerOptions;
import dev.serai.broker.internal.topology.Topology;
import dev.serai.server.api.Access;
import dev.serai.server.push.PushOptions;
import io.quarkus.runtime.Quarkus;
import java.net.BindException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code serai run}. It checks all that it can without Quarkus, then starts Quarkus and waits until it stops. */
@Command(
        name = "run",
        sortOptions = false,
        description = "Runs a broker with the topics and Camel routes of a serai.yaml, until Ctrl-C.")
public final class RunCommand implements Runnable {

    private static final Path DEFAULT_FILE = Path.of("serai.yaml");
    private static final int MAX_PORT = 65_535;

    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it.
    CommandSpec spec;

    @Parameters(arity = "0..1", paramLabel = "FILE", description = "Default: serai.yaml, if there is one.")
    @Nullable
    Path file;

    @Mixin
    BrokerChoice broker = new BrokerChoice();

    @Option(
            names = "--declare",
            negatable = true,
            description =
                    "Create and update topics and subscriptions, or only check them. Default: on, except on google:.")
    @Nullable
    Boolean declare;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The gRPC and HTTP port; 0 takes a free one. Default: 8085.")
    int port = 8085;

    @Option(names = "--host", paramLabel = "HOST", description = "The address to listen on. Default: 127.0.0.1.")
    String host = "127.0.0.1";

    @Option(names = "--allow-anonymous", description = "Lets other machines in without SERAI_TOKEN.")
    boolean allowAnonymous;

    @Option(names = "--allow-host", paramLabel = "NAME", description = "A further name that HTTP clients may use.")
    List<String> allowedHosts = new ArrayList<>();

    @Option(names = "--google-push-tokens", description = "Gets OIDC tokens for FILE's push endpoints from Google.")
    boolean googlePushTokens;

    private RunCommand() {}

    @Override
    public void run() {
        if (port < 0 || port > MAX_PORT) {
            throw new ParameterException(spec.commandLine(), "--port must be from 0 to " + MAX_PORT + ".");
        }
        Path data = broker.data();
        AppFile app = file != null || Files.exists(DEFAULT_FILE)
                ? AppFile.read(file != null ? file : DEFAULT_FILE)
                : AppFile.none();
        Access access = Access.of(host, System.getenv(Access.TOKEN_VARIABLE), allowAnonymous, allowedHosts);
        System.setProperty("quarkus.http.host", access.address().getHostAddress());
        System.setProperty("quarkus.http.port", Integer.toString(port));
        BrokerOptions options = broker.options().withDeclare(declare);
        SeraiApplication.prepare(
                new SeraiApplication.Settings(app, broker.uri(), data, options, access, pushOptions(app)));

        FailureExit.install();
        AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
        Quarkus.run(SeraiApplication.class, (status, thrown) -> failure.set(thrown));
        Throwable thrown = failure.get();
        if (thrown != null) {
            throw explained(thrown);
        }
    }

    private PushOptions pushOptions(AppFile app) {
        return googlePushTokens && app.path() != null
                ? PushOptions.DEFAULTS.withGoogleTokens(Topology.read(app.path()))
                : PushOptions.DEFAULTS;
    }

    private RuntimeException explained(Throwable failure) {
        if (Throwables.getRootCause(failure) instanceof BindException) {
            return new CommandFailure(
                    "Cannot listen on " + host + ":" + port + ": stop the program that is using the port, or choose"
                            + " another address with --port or --host.",
                    failure);
        }
        return new IllegalStateException(failure);
    }
}
