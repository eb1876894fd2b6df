package dev.serai.remote.subscribe;

import static java.util.Objects.requireNonNull;

import com.google.api.gax.rpc.ApiException;
import dev.serai.broker.BrokerException;
import dev.serai.remote.connection.RemoteFailures;
import dev.serai.remote.connection.ServerConnection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * The result of an Acknowledge or ModifyAckDeadline call, for each ack id.
 *
 * @param errors the server's error for each id that exactly-once delivery refused
 * @param others the result of every other id
 * @param explanation why the call failed, if it did
 */
record AckResults(Map<String, String> errors, Result others, String explanation) {

    enum Result {
        SUCCESS,
        TRANSIENT_FAILURE,
        PERMANENT_FAILURE
    }

    private static final AckResults SUCCEEDED = new AckResults(Map.of(), Result.SUCCESS, "");

    /** Reads the response to a call of a {@link ServerConnection}. It never fails. */
    static CompletableFuture<AckResults> of(CompletableFuture<?> call) {
        return call.handle((done, failure) -> failure == null ? SUCCEEDED : of(unwrapped(failure)));
    }

    /** A call whose response is converted fails with a wrapper. */
    private static BrokerException unwrapped(Throwable failure) {
        return failure instanceof BrokerException own ? own : (BrokerException) requireNonNull(failure.getCause());
    }

    private static AckResults of(BrokerException failure) {
        String explanation = String.valueOf(failure.getMessage());
        for (Throwable original : failure.getSuppressed()) {
            if (original instanceof ApiException refusal && "EXACTLY_ONCE_ACKID_FAILURE".equals(refusal.getReason())) {
                return new AckResults(refusal.getMetadata(), Result.SUCCESS, explanation);
            }
        }
        return new AckResults(
                Map.of(),
                RemoteFailures.isTransient(failure) ? Result.TRANSIENT_FAILURE : Result.PERMANENT_FAILURE,
                explanation);
    }

    Result of(String ackId) {
        String error = errors.get(ackId);
        if (error == null) {
            return others;
        }
        return error.startsWith("TRANSIENT_") ? Result.TRANSIENT_FAILURE : Result.PERMANENT_FAILURE;
    }

    /** Whether the server has said that the lease of this ack id is over. */
    boolean isExpired(String ackId) {
        return errors.containsKey(ackId) && of(ackId) == Result.PERMANENT_FAILURE;
    }
}
