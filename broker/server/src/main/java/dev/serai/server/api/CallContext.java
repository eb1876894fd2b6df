package dev.serai.server.api;

import io.grpc.Deadline;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The connection and the deadline of one call, and whether the call has ended. */
public final class CallContext {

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
    private final CompletableFuture<Boolean> ended;

    /**
     * Describes a call.
     *
     * @param connection an id that all the calls of one connection share
     * @param timeout the header {@code grpc-timeout}
     * @param ended completes at the end of the call, with whether its whole response has been sent
     */
    public CallContext(String connection, @Nullable String timeout, CompletableFuture<Boolean> ended) {
        this.connection = connection;
        this.ended = ended;
        deadline = timeout == null ? null : deadlineAfter(timeout);
    }

    /** A REST call has no deadline, and all of them count as one connection. */
    public static CallContext ofRest(CompletableFuture<Boolean> ended) {
        return new CallContext("REST", null, ended);
    }

    CompletableFuture<Boolean> ended() {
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
