package dev.serai.remote.connection;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.base.Throwables;
import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.text.Secrets;
import io.grpc.Status;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Turns the exceptions of Google's client into {@link BrokerException}s. */
public final class RemoteFailures {

    public static final String CLOSED = "The broker is closed.";

    /** The codes after which Google's clients try again. */
    private static final Set<Code> TRANSIENT = EnumSet.of(
            Code.UNAVAILABLE,
            Code.DEADLINE_EXCEEDED,
            Code.INTERNAL,
            Code.ABORTED,
            Code.RESOURCE_EXHAUSTED,
            Code.CANCELLED,
            Code.UNKNOWN);

    private RemoteFailures() {}

    public static BrokerException closed() {
        return new BrokerException(Code.UNAVAILABLE, CLOSED);
    }

    /** The {@link BrokerException} among the causes of a failure, or else one that explains its gRPC status. */
    public static BrokerException of(BrokerAddress address, Throwable failure) {
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof BrokerException known) {
                return known;
            }
        }
        Status status = Status.fromThrowable(failure);
        Code code = Code.forNumber(status.getCode().value());
        String description = Objects.requireNonNullElse(status.getDescription(), code.name());
        Throwable cause = status.getCause();
        if (cause != null) {
            description += " (" + Throwables.getRootCause(cause).getMessage() + ")";
        }
        String message =
                switch (code) {
                    case UNAVAILABLE, DEADLINE_EXCEEDED ->
                        "The broker at " + address + " is not available: " + description;
                    case UNAUTHENTICATED ->
                        "The broker at " + address + " wants "
                                + (address.isGoogle() ? "other credentials" : "its token") + ". " + description;
                    default -> description;
                };
        // The failure is not set as the cause, because callers often show only the root cause.
        BrokerException explained = new BrokerException(code, Secrets.mask(message));
        explained.addSuppressed(failure);
        return explained;
    }

    public static boolean isTransient(BrokerException failure) {
        return TRANSIENT.contains(failure.code());
    }

    /** Gives a call this result if it fails with this code. */
    public static <T> CompletableFuture<T> recover(CompletableFuture<T> call, Code code, T result) {
        return call.exceptionallyCompose(
                failure -> Throwables.getRootCause(failure) instanceof BrokerException refusal && refusal.code() == code
                        ? completedFuture(result)
                        : failedFuture(failure));
    }
}
