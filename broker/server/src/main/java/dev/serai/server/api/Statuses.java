package dev.serai.server.api;

import com.google.common.base.Ascii;
import com.google.rpc.Code;
import com.google.rpc.Status;
import dev.serai.broker.BrokerException;
import dev.serai.broker.internal.log.SummarizingLogger;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;

/** Turns failures into Google's statuses. */
public final class Statuses {

    private static final Logger LOG = SummarizingLogger.of(Statuses.class);

    /** A message travels percent-encoded in a trailer, and by default a client accepts only 8 KiB of trailers. */
    private static final int MAX_MESSAGE_CHARS = 800;

    private Statuses() {}

    /** The status that a client gets for a failure. An unexpected failure is logged, and its text is not sent. */
    public static Status of(Throwable failure) {
        if (failure instanceof CompletionException && failure.getCause() != null) {
            return of(failure.getCause());
        }
        if (failure instanceof BrokerException refusal) {
            return status(refusal.code(), Objects.toString(refusal.getMessage(), ""));
        }
        if (failure instanceof StatusRuntimeException detailed) {
            return StatusProto.fromStatusAndTrailers(detailed.getStatus(), detailed.getTrailers());
        }
        if (failure instanceof CancellationException) {
            return status(Code.CANCELLED, "The call was cancelled.");
        }
        LOG.error("A call failed unexpectedly.", failure);
        return status(Code.INTERNAL, "The call failed unexpectedly; the server's log has the cause.");
    }

    /** A refusal of the caller's input. */
    public static BrokerException invalid(String message) {
        return new BrokerException(Code.INVALID_ARGUMENT, message);
    }

    /** The answer to overload. Its status is the only one that Google's clients retry for every method. */
    public static BrokerException overloaded(String reason) {
        return new BrokerException(Code.UNAVAILABLE, reason + "; try again.");
    }

    static BrokerException stopping() {
        return new BrokerException(Code.UNAVAILABLE, "The server is stopping; try again.");
    }

    private static Status status(Code code, String message) {
        return Status.newBuilder()
                .setCode(code.getNumber())
                .setMessage(Ascii.truncate(message, MAX_MESSAGE_CHARS, "..."))
                .build();
    }
}
