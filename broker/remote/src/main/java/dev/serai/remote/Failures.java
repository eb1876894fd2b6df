package dev.serai.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.base.Throwables;
import com.google.rpc.Code;
import dev.serai.broker.Broker;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.text.Secrets;
import io.grpc.Status;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Turns what Google's client throws into what a {@link Broker}'s user is told. */
final class Failures {

    static final String CLOSED = "The broker is closed.";

    /** What Google's clients try again after. */
    private static final Set<Code> TRANSIENT = EnumSet.of(
            Code.UNAVAILABLE,
            Code.DEADLINE_EXCEEDED,
            Code.INTERNAL,
            Code.ABORTED,
            Code.RESOURCE_EXHAUSTED,
            Code.CANCELLED,
            Code.UNKNOWN);

    private Failures() {}

    static BrokerException closed() {
        return new BrokerException(Code.UNAVAILABLE, CLOSED);
    }

    static BrokerException of(Address address, Throwable failure) {
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof BrokerException known) {
                return known;
            }
        }
        Status status = Status.fromThrowable(failure);
        Code code = Code.forNumber(status.getCode().value());
        String said = Objects.requireNonNullElse(status.getDescription(), code.name());
        Throwable cause = status.getCause();
        if (cause != null) {
            said += " (" + Throwables.getRootCause(cause).getMessage() + ")";
        }
        String message =
                switch (code) {
                    case UNAVAILABLE, DEADLINE_EXCEEDED -> "The broker at " + address + " is not available: " + said;
                    case UNAUTHENTICATED ->
                        "The broker at " + address + " wants "
                                + (address.isGoogle() ? "other credentials" : "its token") + ". " + said;
                    default -> said;
                };
        // Whoever shows the root cause of a failure should find this sentence there.
        BrokerException explained = new BrokerException(code, Secrets.mask(message));
        explained.addSuppressed(failure);
        return explained;
    }

    static boolean isTransient(BrokerException failure) {
        return TRANSIENT.contains(failure.code());
    }

    /** Gives a call this result if it fails with this code. */
    static <T> CompletableFuture<T> recover(CompletableFuture<T> call, Code code, T result) {
        return call.exceptionallyCompose(
                failure -> Throwables.getRootCause(failure) instanceof BrokerException refusal && refusal.code() == code
                        ? completedFuture(result)
                        : failedFuture(failure));
    }
}
