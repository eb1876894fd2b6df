package dev.serai.server.api;

import io.grpc.Deadline;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The connection and the deadline of one call, and whether the call has ended. */
public final class CallContext {

    /** The one header that the services read. A transport must pass it on. */
    public static final Metadata.Key<String> GRPC_TIMEOUT =
            Metadata.Key.of("grpc-timeout", Metadata.ASCII_STRING_MARSHALLER);

    private static final Pattern TIMEOUT = Pattern.compile("(\\d{1,8})(.)");
    private static final Map<String, TimeUnit> UNITS = Map.of(
            "H", TimeUnit.HOURS,
            "M", TimeUnit.MINUTES,
            "S", TimeUnit.SECONDS,
            "m", TimeUnit.MILLISECONDS,
            "u", TimeUnit.MICROSECONDS,
            "n", TimeUnit.NANOSECONDS);

    private final String connection;
    private final @Nullable Deadline deadline;
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();

    private CallContext(String connection, @Nullable Deadline deadline) {
        this.connection = connection;
        this.deadline = deadline;
    }

    /** A REST call has no deadline, and all of them count as one connection. */
    public static CallContext ofRest() {
        return new CallContext("REST", null);
    }

    static CallContext ofGrpc(ServerCall<?, ?> call, Metadata headers) {
        String timeout = headers.get(GRPC_TIMEOUT);
        return new CallContext(connectionOf(call), timeout == null ? null : deadlineAfter(timeout));
    }

    /** An id that all the calls of one connection share. */
    static String connectionOf(ServerCall<?, ?> call) {
        return Objects.toString(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
    }

    /** Call this once the response has been sent, or the client has gone. */
    public void end() {
        ended.complete(null);
    }

    CompletableFuture<@Nullable Void> ended() {
        return ended;
    }

    String connection() {
        return connection;
    }

    @Nullable
    Deadline deadline() {
        return deadline;
    }

    private static @Nullable Deadline deadlineAfter(String timeout) {
        Matcher parts = TIMEOUT.matcher(timeout);
        TimeUnit unit = parts.matches() ? UNITS.get(parts.group(2)) : null;
        return unit == null ? null : Deadline.after(Long.parseLong(parts.group(1)), unit);
    }
}
